"""Holding an answer to a grammar of llguidance's, which says what tokens may come next."""

import threading
from functools import lru_cache

import numpy as np
from llguidance import LLMatcher, LLParserLimits, LLTokenizer, TokenizerWrapper
from numpy.typing import NDArray

from gguf_bridge.errors import BridgeError
from gguf_bridge.vocabulary import Vocabulary

# Its default limits bound the work for each token. A verbose error would quote the answer.
_LIMITS = LLParserLimits(verbose_errors=False)
_building = threading.Lock()


class GrammarError(BridgeError):
    """An answer cannot be held to its grammar."""


class Matcher:
    """One answer's place in a grammar. Once that has failed, it allows only an end."""

    def __init__(self, vocabulary: Vocabulary, grammar: str) -> None:
        self._matcher = compiled(vocabulary, grammar).deep_copy()

    def allowed_tokens(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.frombuffer(self._matcher.compute_logit_bias(), np.uint8))

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)

    def raise_any_failure(self) -> None:
        if error := self._matcher.get_error():
            raise GrammarError(error.splitlines()[0])


@lru_cache(maxsize=16)
def compiled(vocabulary: Vocabulary, grammar: str) -> LLMatcher:
    """Slow at first, so any thread may call it ahead of the answer."""
    with _building:
        tokenizer = _tokenizer(vocabulary)
    return LLMatcher(tokenizer, grammar, log_level=0, limits=_LIMITS)


class _Tokens:
    """A vocabulary as llguidance reads one. Its own reader would let some markers into a text."""

    bos_token_id = None

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.ends = [token for token in range(vocabulary.size) if vocabulary.ends_answer(token)]
        if not self.ends:
            raise GrammarError("the model has no token that ends an answer")
        self.eos_token_id = self.ends[0]
        self.tokens = [vocabulary.text_piece(token) for token in range(vocabulary.size)]
        markers = [token for token, piece in enumerate(self.tokens) if not piece]
        self.special_token_ids = [*markers, *self.ends, *vocabulary.suppressed_tokens()]

    def __call__(self, _text: bytes) -> list[int]:
        """Only a grammar that forces its tokens has text to tokenize."""
        raise GrammarError("the grammar must set no_forcing")


@lru_cache(maxsize=1)
def _tokenizer(vocabulary: Vocabulary) -> LLTokenizer:
    tokens = _Tokens(vocabulary)
    return LLTokenizer(TokenizerWrapper(tokens), eos_token=tokens.ends)
