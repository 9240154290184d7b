"""Kills the app or its engine at random moments, and checks the history against what was shown.

uv run python benchmarks/kills.py MODEL
"""

import asyncio
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import click
import psutil

from eagle_tui.chat.settings import ChatSettings
from eagle_tui.cli.terminal import fetch_with_progress
from eagle_tui.history.store import History, history_path
from eagle_tui.history.tree import Conversation
from eagle_tui.models.reference import LocalFile, parse_reference
from eagle_tui.settings.schema import AnswerSettings
from eagle_tui.ui.app import EagleApp

_QUESTIONS = ("What is the capital of Peru?", "Write a long story about a dragon.", "Name a metal.")


@click.command()
@click.argument("model")
@click.option("--kills", default=50)
@click.option("--victim", is_flag=True, hidden=True)
def main(model: str, kills: int, victim: bool) -> None:
    if victim:
        asyncio.run(_chat(Path(model)))
        return
    path, chance = fetch_with_progress(parse_reference(model), offline=False).path, random.Random(0)
    with tempfile.TemporaryDirectory() as home:
        os.environ["EAGLE_HOME"] = home
        trials = [_trial(path, chance.uniform(0, 3), engine=n % 3 == 2) for n in range(kills)]
    finished, lost, streaming, ages, orphans, damaged = zip(*trials, strict=True)
    print(f"{kills} kills, {kills // 3} of them of the engine; {sum(streaming)} in mid-answer")
    print(f"Finished answers lost: {sum(lost)} of {sum(finished)}")
    print(f"The oldest text lost had been written {max(ages):.2f} s before its kill")
    print(f"Engines left running: {sum(orphans)}. Failed integrity checks: {sum(damaged)}")
    sys.exit(bool(sum(lost) or max(ages) > 1 or sum(orphans) or sum(damaged)))


async def _chat(model: Path) -> None:
    """Asks and rerolls for ever, and prints what the chat holds, fifty times a second."""
    conversation = Conversation()
    app = EagleApp(
        ChatSettings(answer=AnswerSettings(max_tokens=90)), LocalFile(model), conversation
    )
    async with app.run_test():
        dialogue = app.chat.dialogue
        while True:
            await asyncio.sleep(0.02)
            live, turns = app.chat.session.live, dialogue.transcript.turns
            settled = (turn for turn in turns if not live or turn is not live.turn)
            state = {
                "time": time.time(),
                "conversation": conversation.id,
                "finished": {a.id: a.candidate.answer for t in settled for a in t.answers},
                "streaming": {a.id: a.candidate.answer for a in live.so_far()}
                if live and live.planned
                else {},
            }
            os.write(1, f"{json.dumps(state)}\n".encode())
            if not live and turns and len(turns[-1].answers) == 1 and random.random() < 0.2:
                app.chat.action_reroll()
            elif not live and app.chat.session.model.assistant:
                app.chat.session.ask(random.choice(_QUESTIONS))


def _trial(model: Path, delay: float, *, engine: bool) -> tuple[int, int, bool, float, int, bool]:
    log = history_path().with_name("shown.jsonl")
    with log.open("wb") as output:
        app = subprocess.Popen([sys.executable, __file__, str(model), "--victim"], stdout=output)
    while '"streaming": {"' not in log.read_text():
        assert app.poll() is None, "the chat ended by itself"
        time.sleep(0.05)
    time.sleep(delay)
    engines = psutil.Process(app.pid).children(recursive=True)
    if engine:
        engines[0].kill()
        time.sleep(1)
        assert app.poll() is None, "the chat died with its engine"
        engines += psutil.Process(app.pid).children(recursive=True)
    app.kill()
    killed_at = time.time()
    app.wait()

    states: list[dict[str, Any]] = [json.loads(line) for line in log.read_text().split("\n")[:-1]]
    stored = {}
    if states[-1]["conversation"] in {found.id for found in History().find()}:
        turns = History().open(states[-1]["conversation"]).all_turns()
        stored = {str(a.id): a.candidate for turn in turns for a in turn.answers}
    finished = states[-1]["finished"]
    lost = sum(
        key not in stored
        or stored[key].answer != text
        or stored[key].confidence.reason_code == "interrupted"
        for key, text in finished.items()
    )
    unsaved = (
        state["time"]
        for state in states
        for key, text in state["streaming"].items()
        if not (stored[key].answer if key in stored else "").startswith(text)
    )
    age = killed_at - min(unsaved, default=killed_at)
    streaming = any(states[-1]["streaming"].values())
    return len(finished), lost, streaming, age, _survivors(engines), not _is_intact()


def _survivors(engines: list[psutil.Process]) -> int:
    def alive(process: psutil.Process) -> bool:
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE
        return False

    deadline = time.monotonic() + 3
    while any(map(alive, engines)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return sum(map(alive, engines))


def _is_intact() -> bool:
    with closing(sqlite3.connect(history_path())) as connection:
        # This raises if the search index does not match the messages.
        connection.execute("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


if __name__ == "__main__":
    main()
