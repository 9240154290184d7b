"""Eagle's colours."""

from textual.theme import BUILTIN_THEMES, Theme

DARK = Theme(
    name="eagle-dark",
    primary="#7fb4e0",
    secondary="#8794a6",
    accent="#e3b261",
    warning="#e3b261",
    error="#ee8080",
    success="#8cc79a",
    foreground="#dfe3ea",
    background="#14171c",
    surface="#1c2028",
    panel="#252b35",
    dark=True,
)

LIGHT = Theme(
    name="eagle-light",
    primary="#1f5f99",
    secondary="#6b7686",
    accent="#96610a",
    warning="#96610a",
    error="#b3261e",
    success="#256b38",
    foreground="#20242b",
    background="#fbfaf7",
    surface="#f0eee8",
    panel="#e4e1d9",
    dark=False,
)

NAMES = (DARK.name, LIGHT.name, *sorted(BUILTIN_THEMES))
