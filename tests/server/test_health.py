import asyncio
from contextlib import closing

import psutil
import pytest

from eagle_tui.answering.query import Policy
from eagle_tui.engine.client import Engine
from eagle_tui.server.health import Health
from eagle_tui.server.requests import Defaults
from eagle_tui.settings.schema import AnswerSettings, EngineSettings, ScoreSettings


@pytest.fixture
def engine(tiny_model):
    with closing(Engine(tiny_model, EngineSettings(window=2048))) as engine:
        yield engine


@pytest.fixture
async def health(engine):
    health = Health(engine, Defaults(AnswerSettings(), ScoreSettings(), Policy()))
    assert await health.status() == "loading"
    await until(health, "ok")
    return health


async def until(health, status):
    async with asyncio.timeout(120):
        while await health.status() != status:
            await asyncio.sleep(0.05)


async def kill(engine):
    psutil.Process(engine.pid).kill()
    while not engine.death:
        await asyncio.sleep(0.01)


async def test_a_dead_engine_is_reported_and_started_again(engine, health):
    await kill(engine)
    assert await health.status() == "stopped"
    await until(health, "ok")


async def test_an_engine_that_cannot_start_again_is_not_said_to_be_loading(engine, health):
    engine.path.unlink()
    await kill(engine)
    for _ in range(3):  # each call starts it again, in vain
        assert await health.status() == "stopped"
        await health._probe
    assert not engine.death


async def test_an_engine_that_does_not_reply_is_stuck(engine, health, monkeypatch):
    monkeypatch.setattr("eagle_tui.server.health.PATIENCE_SECONDS", 0.2)
    (process := psutil.Process(engine.pid)).suspend()
    try:
        assert [await health.status(), await health.status()] == ["stuck", "stuck"]
    finally:
        process.resume()
    await until(health, "ok")
