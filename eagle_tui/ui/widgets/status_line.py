"""The model, where it runs, its speed and how much of its window is used."""

from textual.content import Content
from textual.widget import Widget

from eagle_tui.chat.session import ChatSession
from eagle_tui.text import printable
from eagle_tui.ui.actions import key_name


class StatusLine(Widget):
    def __init__(self, session: ChatSession) -> None:
        super().__init__()
        self.raw = False
        self._session, self._drawn = session, ""

    async def on_click(self) -> None:
        await self.run_action("screen.models")

    def redraw(self) -> None:
        if (text := self.render().plain) != self._drawn:
            self._drawn = text
            self.refresh()

    def render(self) -> Content:
        session, model = self._session, self._session.model
        remarks = {
            "raw text": self.raw,
            "private": session.private,
            "not saved": session.saver.problem and not session.private,
        }
        said = "".join(f"{text} · " for text, holds in remarks.items() if holds)
        remark = Content.styled(said, "bold $text-warning")
        if model.assistant is None:
            return remark + f"No model. {key_name(self, 'models')} chooses one."
        parts = ["loading…"]
        if info := model.info:
            share = f", {info.gpu_layers}/{info.offloadable_layers}" if info.partly_on_gpu else ""
            parts = [f"GPU ({info.backend}{share})" if info.gpu_layers else "CPU"]
            if (speed := model.speed) is not None:
                parts.append(f"{speed:.0f} tok/s" if speed >= 10 else f"{speed:.1f} tok/s")
            parts.append(f"window {session.window_used:,} / {info.window:,}")
        details = "".join(f" · {part}" for part in parts)
        name = Content.styled(printable(model.assistant.model.name), "bold")
        room = max(self.size.width - len(details) - len(remark), 8)
        return remark + name.truncate(room, ellipsis=True) + details
