"""Telling the GGUF files that only Ollama loads, from their bytes, without llama.cpp.

In a header, every key, token and tensor name follows its length in eight bytes.
"""

from pathlib import Path

from gguf_bridge.formats import TURN_FORMATS

_HEADER_BYTES = 24 << 20  # the largest vocabularies take 16 MB
_BEFORE_A_NAME = b"\0" * 7


class Header:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._bytes = file.read(_HEADER_BYTES)

    @property
    def ollama_only(self) -> str | None:
        """Why llama.cpp would refuse the file, or run it with wrong numbers."""
        if self._has_prefix("v.blk.0.", "a.blk.0.") and self._has("token_embd.weight"):
            return "it has vision or audio tensors fused in"
        if (
            self._has("gptoss.block_count", "gemma3.rope.local.freq_base", "blk.0.ssm_dt")
            or self._has_all("lfm2.block_count", "output_norm.weight")
            or (
                self._has("gemma3.block_count")
                and not self._has("gemma3.attention.layer_norm_rms_epsilon")
            )
        ):
            return "it has Ollama's own names for its settings or tensors"
        return None

    @property
    def has_chat_format(self) -> bool:
        return self._has("tokenizer.chat_template") or any(
            self._has_all(*known.markers) for known in TURN_FORMATS
        )

    def _has(self, *names: str) -> bool:
        return any(len(n).to_bytes(8, "little") + n.encode() in self._bytes for n in names)

    def _has_all(self, *names: str) -> bool:
        return all(map(self._has, names))

    def _has_prefix(self, *starts: str) -> bool:
        return any(_BEFORE_A_NAME + start.encode() in self._bytes for start in starts)
