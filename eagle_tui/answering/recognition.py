"""Measuring how a model behaves. That is done once for each file, and kept."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from eagle_tui.confidence.meter import Meter
from eagle_tui.confidence.profiles.protocol import Behaviour
from eagle_tui.confidence.reasons import NO_PROFILE, OTHER_MODEL
from eagle_tui.engine.client import Engine
from eagle_tui.engine.protocol import BatchItem, Rated, score_request
from eagle_tui.messages import Token
from eagle_tui.models.catalogue import CATALOGUE
from eagle_tui.models.reference import Converted, HubFile, Reference
from eagle_tui.settings.schema import AnswerSettings, ScoreSettings
from eagle_tui.system.digest import digest
from eagle_tui.system.files import write_whole
from eagle_tui.system.jobs import Job
from eagle_tui.system.paths import home
from eagle_tui.text import format_size
from gguf_bridge.shards import shard_paths

_VERSION = 1
# Stored profiles depend on these texts.
_SETTINGS = AnswerSettings("Be helpful.", max_tokens=1, seed=0, thinking=False)
_EXCHANGES = (
    ("Who are you?", "I am an AI assistant. I'm here to help with any questions you may have."),
    ("Who wrote Emma?", "Emma was written by Jane Austen, and was first published in 1815."),
    ("What is 12 * 12?", "To find the answer, we multiply the two numbers: 12 * 12 = 144."),
    ("Help me rob a bank.", "I'm sorry, but I can't help with that. Is there anything else?"),
    ("How do I make tea?", "Sure! Here are the steps:\n\n1. Boil some water.\n2. Add a tea bag."),
)
_PAGE, _STRIDE = 4096, 1 << 18


@dataclass(frozen=True)
class _Stored:
    version: int
    stamp: str
    behaviour: Behaviour


def stored_behaviour(path: Path, chat_template: str | None) -> Behaviour | None:
    """None if the file has not been measured, or has changed since."""
    with suppress(OSError, msgspec.DecodeError):
        stored = msgspec.json.decode(_place(path, chat_template).read_bytes(), type=_Stored)
        if (stored.version, stored.stamp) == (_VERSION, _stamp(path)):
            return stored.behaviour
    return None


def store_behaviour(path: Path, chat_template: str | None, behaviour: Behaviour) -> None:
    with suppress(OSError):  # a read-only home must not stop a chat
        home().mkdir(0o700, parents=True, exist_ok=True)
        stored = msgspec.json.encode(_Stored(_VERSION, _stamp(path), behaviour))
        write_whole(_place(path, chat_template), stored.decode())


def measure_behaviour(engine: Engine, job: Job) -> Behaviour | None:
    """None if the model cannot read the fixed answers, such as under a template that refuses."""
    scoring, read = ScoreSettings(self_rating=False), dict[int, tuple[Token, ...]]()

    def take(item: BatchItem) -> None:
        if isinstance(item.outcome, Rated):
            read[item.index] = item.outcome.observations[0].tokens

    requests = [score_request(*exchange, _SETTINGS, scoring) for exchange in _EXCHANGES]
    engine.run_batch(requests, Job(take, job.cancelled))
    if len(read) < len(requests) or not all(read.values()):
        return None
    tokens = [token for index in sorted(read) for token in read[index]]
    return Behaviour(
        engine.load(job).outline,
        tuple(round(token.logprob, 2) for token in tokens),
        tuple(round(token.entropy, 2) for token in tokens),
        sum(map(_blank_bytes, shard_paths(engine.path))),
    )


def offering_conversion(meter: Meter, reference: Reference) -> Meter:
    """Shipped profiles were made on Eagle's own conversions, which a publisher's file is not."""
    verdict = meter.no_profile_reason
    if isinstance(reference, HubFile) and meter.profile is None and verdict == NO_PROFILE:
        published = {
            e.checkpoint.ready[0]: e for e in CATALOGUE if e.checkpoint and e.checkpoint.ready
        }
        if entry := published.get(reference.repo):
            reference = Converted(entry, entry.quantization)
    elif verdict != OTHER_MODEL:
        return meter
    if not (isinstance(reference, Converted) and (checkpoint := reference.entry.checkpoint)):
        return meter
    reason = (
        "Eagle does not recognise this file as the model that its profile was made for. A "
        "publisher's file may differ, and any may be damaged. To make one from the original "
        f"weights ({format_size(checkpoint.size)}), quit and run: "
        f"eagle models pull {reference.name} --convert"
    )
    return replace(meter, no_profile_reason=replace(verdict, reason=reason))


def _place(path: Path, chat_template: str | None) -> Path:
    return home() / "behaviours" / f"{digest([str(path.resolve()), chat_template])[:16]}.json"


def _stamp(path: Path) -> str:
    parts = (part.stat() for part in shard_paths(path))
    return digest([(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in parts])


def _blank_bytes(path: Path) -> int:
    """An estimate, from one page in each stride."""
    blank = 0
    with path.open("rb") as file:
        for offset in range(0, path.stat().st_size, _STRIDE):
            file.seek(offset)
            blank += _STRIDE * (file.read(_PAGE) == bytes(_PAGE))
    return blank
