"""A list to choose from."""

from textual.widgets import OptionList


class Options(OptionList):
    """Textual's fails to turn a page while it has no room for a line, or is not laid out yet."""

    def action_page_up(self) -> None:
        if self.scrollable_content_region:
            super().action_page_up()  # type: ignore[no-untyped-call]

    def action_page_down(self) -> None:
        if self.scrollable_content_region:
            super().action_page_down()  # type: ignore[no-untyped-call]
