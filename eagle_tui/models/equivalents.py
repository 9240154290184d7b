"""Standard GGUF files of the models that Ollama's library stores in its own way."""

# Ollama's name, its sizes as the repositories spell them (that of `latest` first), the repository.
_FAMILIES = {
    "gemma3": ("4b 270m 1b 12b 27b", "unsloth/gemma-3-{}-it-GGUF"),
    "gemma4": ("E4B E2B 26B-A4B 31B", "unsloth/gemma-4-{}-it-GGUF"),
    "gpt-oss": ("20b 120b", "unsloth/gpt-oss-{}-GGUF"),
    "lfm2.5-thinking": ("1.2B", "LiquidAI/LFM2.5-{}-Thinking-GGUF"),
    "ministral-3": ("8B 3B 14B", "unsloth/Ministral-3-{}-Instruct-2512-GGUF"),
    "mistral-small3.2": ("24B", "unsloth/Mistral-Small-3.2-{}-Instruct-2506-GGUF"),
    "qwen3.5": ("9B 0.8B 2B 4B 27B 35B-A3B", "unsloth/Qwen3.5-{}-GGUF"),
}


def equivalent_repo(ollama_name: str) -> str | None:
    family, _, tag = ollama_name.lower().partition(":")
    sizes, repo = _FAMILIES.get(family, ("", ""))
    wanted = tag.partition("-")[0]
    matching = (s for s in sizes.split() if wanted in ("latest", s.lower().partition("-")[0]))
    return next(map(repo.format, matching), None)
