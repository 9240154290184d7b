"""A JSON schema as a grammar for llguidance.

The grammar may allow fewer answers than the schema. Where it allows more, it is `loose`.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from llguidance import LLMatcher

from eagle_tui.errors import UsageError

Node = dict[str, Any]

# With no other white space allowed, none can use up an answer's tokens.
_OPTIONS = {
    "whitespace_flexible": False,
    "item_separator": ", ?",
    "key_separator": ": ?",
    "lenient": True,
}
_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")
_BRANCHES = ("allOf", "anyOf", "oneOf")
_INNER_SCHEMAS = (*_BRANCHES, "items", "prefixItems", "additionalItems", "additionalProperties")
_PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|(\(\?<?[=!])|.", re.DOTALL)


class SchemaError(UsageError):
    """A schema cannot be followed, or an answer breaks it."""


class Grammar(NamedTuple):
    text: str
    loose: bool


def refusal(cause: str) -> SchemaError:
    return SchemaError(f"Cannot follow the JSON schema: {cause}. Correct or simplify it.")


def grammar_of(schema: str) -> Grammar:
    """Its time and memory have no bounds."""
    if not isinstance(root := json.loads(schema), dict):
        raise refusal("it is not a JSON object")
    nodes, loose = list(_nodes(root)), False
    is_merged = any(map(_merges, nodes))
    for node in nodes:
        _list_property_names(node, root)
        if not is_merged:
            _close(node)
        if node.get("not") == {}:  # Zod's way to write that nothing fits
            node["enum"] = []
            del node["not"]
        if pattern := node.get("pattern"):
            node["pattern"] = "".join(_without_lookarounds(pattern))
        # Closed objects can seem to exclude each other where the schema's own do not.
        loose |= node.get("pattern") != pattern or "oneOf" in node
    # Forcing reads all of a fixed text ahead, without a limit, and may spell it with a marker.
    body = json.dumps(root | {"x-guidance": _OPTIONS})
    text = f'%llguidance {{"no_forcing": true}}\nstart: %json {body}'
    failed, notes = LLMatcher.validate_grammar_with_warnings(text)
    if failed:
        raise refusal(_cause(notes[0]))
    return Grammar(text, loose or any("Unknown format" not in note for note in notes))


def _cause(error: str) -> str:
    """Without the place in the grammar's text and the quotation of it, which no user wrote."""
    said = error.split("failed to compile JSON schema: ")[-1].split("1 | %llguidance")[0]
    return " ".join(said.split())[:300]


def _nodes(node: object) -> Iterator[Node]:
    if isinstance(node, list):
        for item in node:
            yield from _nodes(item)
    elif isinstance(node, dict):
        yield node
        yield from _nodes([node.get(key) for key in _INNER_SCHEMAS])
        yield from _nodes([list(node.get(key, {}).values()) for key in _NAMED_SCHEMAS])


def _merges(node: Node) -> bool:
    """Whether an object here may get its properties from several schemas."""
    parts = node.keys() & {"properties", "required", "minProperties"}
    others = len(node.get("allOf", ())) + len(node.keys() & {"anyOf", "oneOf", "$ref", "enum"})
    return bool(parts) + others > 1


def _close(node: Node) -> None:
    """Or a model goes on to invent properties, until it is cut off."""
    named = node.get("properties")
    wants_more = node.keys() & {"patternProperties", "minProperties", "const"}
    if named and not wants_more and named.keys() >= set(node.get("required", ())):
        node.setdefault("additionalProperties", False)


def _list_property_names(node: Node, root: Node) -> None:
    """llguidance lacks `propertyNames`, with which a mapping's keys are held to an enum."""
    match node.get("propertyNames"):
        case {"$ref": str(reference)}:
            names = root.get("$defs", {}).get(reference.removeprefix("#/$defs/"))
        case names:
            pass
    if isinstance(names, dict) and "enum" in names and "properties" not in node:
        node["properties"] = dict.fromkeys(names["enum"], node.get("additionalProperties", True))
        node["additionalProperties"] = False


def _without_lookarounds(pattern: str) -> Iterator[str]:
    """llguidance lacks them too."""
    depth = 0
    for part in _PATTERN_PART.finditer(pattern):
        if depth or part[1]:
            depth += part[0].startswith("(") - (part[0] == ")")
        else:
            yield part[0]
