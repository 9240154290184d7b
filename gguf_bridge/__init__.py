"""llama.cpp and GGUF files. Internal to Eagle: nothing here is a public API.

`errors`, `formats`, `host`, `ollama_files`, `options` and `shards` import without llama.cpp.
"""
