"""Text to tokens and back."""

import ctypes
from functools import cache, cached_property
from string import digits

from gguf_bridge.errors import HeadError
from gguf_bridge.native import llama

# Put inside a marker's spelling to keep it ordinary text. It is a Unicode noncharacter, so it has
# no place in real text, and `tokenize` takes it out again.
MARKER_BREAK = "\ufdd0"


class Vocabulary:
    def __init__(self, pointer: int) -> None:
        self._pointer = pointer
        self.size: int = llama.llama_vocab_n_tokens(pointer)
        self.piece = cache(self._piece)
        self._bos: int = llama.llama_vocab_bos(pointer)
        self._wants_bos: bool = llama.llama_vocab_get_add_bos(pointer) and self._bos >= 0
        self.bos_text = self._spelling(self._bos)
        self.eos_text = self._spelling(llama.llama_vocab_eos(pointer))

    def tokenize(self, prompt: str) -> list[int]:
        """Tokens of a whole prompt, markers included, with one BOS if the model wants one."""
        tokens = self._tokenize(prompt)
        if MARKER_BREAK in prompt:
            # Tokenizing the pieces apart instead would make SentencePiece add spaces.
            tokens = _without(
                tokens, self._tokenize("a" + MARKER_BREAK)[len(self._tokenize("a")) :]
            )
        if self._wants_bos and tokens[:1] != [self._bos]:
            tokens.insert(0, self._bos)
        return tokens

    def _piece(self, token: int) -> bytes:
        """The bytes of a token, which may be part of a character."""
        size = -llama.llama_token_to_piece(self._pointer, token, None, 0, 0, True)
        buffer = ctypes.create_string_buffer(size)
        llama.llama_token_to_piece(self._pointer, token, buffer, size, 0, True)
        return buffer.raw

    def ends_answer(self, token: int) -> bool:
        return bool(llama.llama_vocab_is_eog(self._pointer, token))

    def text_piece(self, token: int) -> bytes:
        """The bytes of an ordinary token, and none for a marker of any kind."""
        ordinary = llama.LLAMA_TOKEN_ATTR_NORMAL | llama.LLAMA_TOKEN_ATTR_BYTE
        attributes = llama.llama_vocab_get_attr(self._pointer, token)
        return self._piece(token) if attributes & ordinary else b""

    def suppressed_tokens(self) -> list[int]:
        """Tokens that the model file says must never be sampled."""
        count = ctypes.c_int32()
        tokens = llama.llama_vocab_get_suppress_tokens(self._pointer, ctypes.byref(count))
        return list(tokens[: count.value]) if count.value else []

    @cached_property
    def special_spellings(self) -> tuple[set[str], set[str]]:
        """How the control tokens, and the user-defined tokens, are written."""
        control, user_defined = set(), set()
        for token in range(self.size):
            attributes = llama.llama_vocab_get_attr(self._pointer, token)
            if attributes & (llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_UNKNOWN):
                control.add(self._spelling(token))
            elif attributes & llama.LLAMA_TOKEN_ATTR_USER_DEFINED:
                user_defined.add(self._spelling(token))
        return control, user_defined

    def digit_tokens(self, prefix: str) -> list[int]:
        """The tokens of 0 to 9 as they are written after `prefix`.

        Alone, a digit is a space token and a digit token to SentencePiece, while some BPE
        vocabularies merge the space into the digit. Only the last token in context is right.
        """
        spelled = [self.tokenize(prefix + digit) for digit in digits]
        tokens = [sequence[-1] for sequence in spelled]
        same_start = all(sequence[:-1] == spelled[0][:-1] for sequence in spelled)
        if not same_start or [self.piece(token).strip() for token in tokens] != [
            digit.encode() for digit in digits
        ]:
            raise HeadError(f"the digits 0 to 9 are not one token each after {prefix!r}")
        return tokens

    def _tokenize(self, text: str) -> list[int]:
        data = text.encode(errors="replace")
        # SentencePiece may add a space before each stretch of text.
        buffer = (llama.llama_token * (4 * len(data) + 4))()
        count = llama.llama_tokenize(
            self._pointer, data, len(data), buffer, len(buffer), False, True
        )
        return list(buffer[:count])

    def _spelling(self, token: int) -> str:
        # An id of -1 means "none", and would abort llama.cpp.
        if token < 0:
            return ""
        return str(llama.llama_vocab_get_text(self._pointer, token).decode(errors="replace"))


def _without(tokens: list[int], run: list[int]) -> list[int]:
    kept: list[int] = []
    for token in tokens:
        kept.append(token)
        if run and kept[-len(run) :] == run:
            del kept[-len(run) :]
    return kept
