"""The footer of keys."""

from textual.app import ComposeResult
from textual.widgets import Footer


class KeyFooter(Footer):
    """Textual builds every key anew whenever the focus moves. This waits until one has changed."""

    _drawn: object = None

    def compose(self) -> ComposeResult:
        self._drawn = self._keys() if self.is_mounted else None
        yield from super().compose()

    async def recompose(self) -> None:
        if self.is_attached and self._keys() != self._drawn:
            await super().recompose()

    def _keys(self) -> object:
        active = self.screen.active_bindings.values()
        return [(each.binding, each.enabled) for each in active if each.binding.show]
