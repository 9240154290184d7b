"""Guessing a reply's next tokens from where its last few occurred before.

Rewriting a text mostly copies it, and several guesses are checked in one batch for far less than
a batch each. A guess counts only if the sampler draws that very token, so the odds are unchanged.
"""

from collections import defaultdict

_KEY_TOKENS = 2
_PLACES_COMPARED = 8
# The longer a copy has run, the likelier it is to go on. With the token just drawn, these guesses
# make batches of 4 and 2, the sizes that the CPU's kernels are best at.
_GUESSES_BY_MATCH = ((12, 3), (2, 1))


class Lookup:
    def __init__(self, prompt: list[int]) -> None:
        self._text: list[int] = []
        self._prompt_length = len(prompt)
        self._followers: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        self._add(prompt)

    def guess(self, reply: list[int]) -> list[int]:
        """`reply` is all that has been written so far."""
        self._add(reply[len(self._text) - self._prompt_length :])
        places = self._followers.get(tuple(self._text[-_KEY_TOKENS:]), [])[-_PLACES_COMPARED:]
        match, place = max(((self._match(place), place) for place in places), default=(0, 0))
        count = next((count for least, count in _GUESSES_BY_MATCH if match >= least), 0)
        return self._text[place : place + count]

    def _add(self, tokens: list[int]) -> None:
        for token in tokens:
            self._followers[tuple(self._text[-_KEY_TOKENS:])].append(len(self._text))
            self._text.append(token)

    def _match(self, place: int) -> int:
        """How many of the tokens before `place` are the same as the last."""
        longest = min(place, _GUESSES_BY_MATCH[0][0])
        differing = (n for n in range(longest) if self._text[place - 1 - n] != self._text[-1 - n])
        return next(differing, longest)
