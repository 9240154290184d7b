"""A JSON schema as a grammar, to which llama.cpp then holds an answer."""

import json
import re
from collections.abc import Iterator

from gguf_bridge.errors import BridgeError
from gguf_bridge.native import llama
from gguf_bridge.vocabulary import Vocabulary

# The grammar spells every repeat out, and llama.cpp parses them by recursion.
_MOST_REPEATS = 500
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength")


def grammar_of(schema: str, vocabulary: Vocabulary) -> str:
    from llama_cpp.llama_grammar import json_schema_to_gbnf  # once `native` has loaded the library

    try:
        _require_modest(json.loads(schema))
        grammar = str(json_schema_to_gbnf(schema))
    except BridgeError:
        raise
    except Exception as error:  # the converter asserts, and raises many kinds
        raise BridgeError(f"it cannot be made into a grammar ({str(error)[:200]})") from error
    if not (sampler := vocabulary.grammar_sampler(grammar)):
        raise BridgeError("llama.cpp cannot use its grammar")
    llama.llama_sampler_free(sampler)
    return grammar


def _require_modest(schema: object) -> None:
    for key, value in _entries(schema):
        if key == "$ref" and isinstance(value, str) and not value.startswith("#"):
            raise BridgeError("it refers to another document")
        counts = [value] if key in _COUNTS and isinstance(value, int | float) else []
        if key == "pattern" and isinstance(value, str):
            counts = [float(count) for count in re.findall(r"[{,] ?(\d+)", value)]
        if max(counts, default=0) > _MOST_REPEATS:
            raise BridgeError(f"its {key} is over the limit of {_MOST_REPEATS}")


def _entries(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _entries(item)
