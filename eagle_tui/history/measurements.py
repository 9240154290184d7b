"""What was measured of an answer, as it is stored, so that the meter can judge it again."""

from dataclasses import replace

import msgspec
import numpy as np

from eagle_tui.confidence.result import Candidate
from eagle_tui.messages import SelfRating, Token, Unrated

_VERSION = 1
_Tokens = list[tuple[int, float, float, tuple[tuple[str, float], ...]]]


class _Rating(msgspec.Struct, tag=True):
    prompt: str
    maximum: int
    layer_logits: bytes
    answer_state: bytes
    score_state: bytes


class _Unrated(msgspec.Struct, tag=True):
    code: str
    reason: str


class _Stored(msgspec.Struct):
    """The arrays are little-endian: logits of 32 bits, ten to a layer, and states of 16."""

    version: int
    tokens: _Tokens
    thinking_tokens: _Tokens
    question_state: bytes
    rating: _Rating | _Unrated
    flags: list[str]
    writing_state: bytes = b""


_FLAGS = ("looped", "steered", "structured", "cut_thought", "shortened")


def encode(answer: Candidate) -> bytes | None:
    if answer.question_state is None:
        return None
    stored: _Rating | _Unrated
    if isinstance(rating := answer.rating, SelfRating):
        states = (
            each.astype("<f2").tobytes() for each in (rating.answer_state, rating.score_state)
        )
        logits = rating.layer_logits.astype("<f4").tobytes()
        stored = _Rating(rating.prompt, rating.maximum, logits, *states)
    else:
        stored = _Unrated(rating.code, rating.reason)
    return msgspec.msgpack.encode(
        _Stored(
            _VERSION,
            [token[:4] for token in answer.tokens],
            [token[:4] for token in answer.thinking_tokens],
            answer.question_state.astype("<f2").tobytes(),
            stored,
            [name for name in _FLAGS if getattr(answer, name)],
            b"" if answer.writing_state is None else answer.writing_state.astype("<f2").tobytes(),
        )
    )


def with_measurements(answer: Candidate, data: bytes) -> Candidate:
    """As it was, if they are damaged or a newer Eagle's. The model then reads the answer again."""
    try:
        stored = msgspec.msgpack.decode(data, type=_Stored)
        rating, state = _rating(stored.rating), np.frombuffer(stored.question_state, "<f2")
        written = np.frombuffer(stored.writing_state, "<f2")
    except (msgspec.DecodeError, ValueError):
        return answer
    if stored.version != _VERSION:
        return answer
    return replace(
        answer,
        tokens=tuple(Token(*each) for each in stored.tokens),
        thinking_tokens=tuple(Token(*each) for each in stored.thinking_tokens),
        question_state=state,
        writing_state=written if written.size else None,
        rating=rating,
        looped="looped" in stored.flags,
        steered="steered" in stored.flags,
        structured="structured" in stored.flags,
        cut_thought="cut_thought" in stored.flags,
        shortened="shortened" in stored.flags,
    )


def _rating(stored: _Rating | _Unrated) -> SelfRating | Unrated:
    if isinstance(stored, _Unrated):
        return Unrated(stored.code, stored.reason)
    return SelfRating(
        stored.prompt,
        stored.maximum,
        np.frombuffer(stored.layer_logits, "<f4").reshape(-1, 10),
        np.frombuffer(stored.answer_state, "<f2"),
        np.frombuffer(stored.score_state, "<f2"),
    )
