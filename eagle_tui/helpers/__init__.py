"""The small encoders that search and check: an embedder, a reranker and a second reader."""

from eagle_tui.helpers.offer import lack_notice

__all__ = ["lack_notice"]
