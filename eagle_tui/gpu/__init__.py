"""Getting a build of llama.cpp that can use the GPU."""
