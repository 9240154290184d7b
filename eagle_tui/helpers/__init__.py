"""The small encoders that search and check: an embedder, a reranker and a second reader."""
