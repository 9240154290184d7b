"""The model, where it runs, its speed and how much of its window is used."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from eagle_tui.engine.messages import ModelInfo
from eagle_tui.text import printable
from eagle_tui.ui.actions import key_name


class StatusLine(Widget):
    model_name: reactive[str | None] = reactive(None)
    info: reactive[ModelInfo | None] = reactive(None)
    speed: reactive[float | None] = reactive(None)
    window_used = reactive(0)
    remark = reactive("")
    raw = reactive(False)

    async def on_click(self) -> None:
        await self.run_action("screen.models")

    def render(self) -> Content:
        remarks = "".join(f"{part} · " for part in ("raw text" * self.raw, self.remark) if part)
        remark = Content.styled(remarks, "bold $text-warning")
        if self.model_name is None:
            return remark + Content(f"No model. {key_name(self, 'models')} chooses one.")
        parts = ["loading…"]
        if info := self.info:
            share = f", {info.gpu_layers}/{info.offloadable_layers}" if info.partly_on_gpu else ""
            parts = [f"GPU ({info.backend}{share})" if info.gpu_layers else "CPU"]
            if self.speed is not None:
                parts.append(
                    f"{self.speed:.0f} tok/s" if self.speed >= 10 else f"{self.speed:.1f} tok/s"
                )
            parts.append(f"window {self.window_used:,} / {info.window:,}")
        details = "".join(f" · {part}" for part in parts)
        name = Content.styled(printable(self.model_name), "bold")
        room = max(self.size.width - len(details) - len(remark), 8)
        return remark + name.truncate(room, ellipsis=True) + details
