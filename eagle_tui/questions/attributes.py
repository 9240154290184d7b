"""One thing that a table knows about one of its rows."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Attribute:
    """Any of `values` is right. `categories` are the whole column's values, where they are few."""

    name: str
    values: tuple[str, ...]
    categories: frozenset[str] = field(default=frozenset(), repr=False)
