"""Loads llama.cpp, binds the ggml calls that llama-cpp-python lacks, and passes on what it logs."""

import ctypes
import logging
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any

from llama_cpp import llama_cpp as _bindings
from llama_cpp._ctypes_extensions import load_shared_library

# The bindings' annotations disagree with what ctypes accepts, so they are not type-checked.
llama: Any = _bindings

# Windows does not resolve a library's symbols through its dependents: load each by name.
ggml_base = load_shared_library("ggml-base", llama._base_path)
ggml = load_shared_library("ggml", llama._base_path)


class GGUFInitParams(ctypes.Structure):
    _fields_ = (("no_alloc", c_bool), ("ctx", c_void_p))


class TypeTraits(ctypes.Structure):
    _fields_ = (
        ("type_name", c_char_p),
        ("blck_size", c_int64),
        ("blck_size_interleave", c_int64),
        ("type_size", c_size_t),
        ("is_quantized", c_bool),
        ("to_float", ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_int64)),
        ("from_float_ref", c_void_p),
    )


def _declare(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> None:
    function = getattr(library, name)
    function.restype = result
    function.argtypes = arguments


_declare(ggml_base, "gguf_init_from_file", c_void_p, c_char_p, GGUFInitParams)
_declare(ggml_base, "gguf_free", None, c_void_p)
_declare(ggml_base, "gguf_get_data_offset", c_size_t, c_void_p)
_declare(ggml_base, "gguf_get_n_kv", c_int64, c_void_p)
_declare(ggml_base, "gguf_get_key", c_char_p, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_kv_type", c_int, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_val_str", c_char_p, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_val_data", c_void_p, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_arr_type", c_int, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_arr_n", c_size_t, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_arr_data", c_void_p, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_n_tensors", c_int64, c_void_p)
_declare(ggml_base, "gguf_get_tensor_name", c_char_p, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_tensor_ne", POINTER(c_int64), c_void_p, c_int64)
_declare(ggml_base, "gguf_get_tensor_type", c_int, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_tensor_offset", c_size_t, c_void_p, c_int64)
_declare(ggml_base, "gguf_get_tensor_size", c_size_t, c_void_p, c_int64)
_declare(ggml_base, "ggml_log_set", None, llama.llama_log_callback, c_void_p)
_declare(ggml_base, "ggml_row_size", c_size_t, c_int, c_int64)
_declare(ggml_base, "ggml_get_type_traits", POINTER(TypeTraits), c_int)
_declare(ggml_base, "ggml_get_name", c_char_p, c_void_p)
_declare(ggml_base, "ggml_graph_get_tensor", c_void_p, c_void_p, c_char_p)
_declare(ggml_base, "ggml_set_output", None, c_void_p)
_declare(ggml_base, "ggml_nbytes", c_size_t, c_void_p)
_declare(ggml_base, "ggml_backend_tensor_get", None, c_void_p, c_void_p, c_size_t, c_size_t)
_declare(ggml_base, "ggml_backend_dev_type", c_int, c_void_p)
_declare(ggml_base, "ggml_backend_dev_memory", None, c_void_p, c_void_p, c_void_p)
_declare(ggml_base, "ggml_backend_dev_description", c_char_p, c_void_p)
_declare(ggml_base, "ggml_backend_dev_backend_reg", c_void_p, c_void_p)
_declare(ggml_base, "ggml_backend_reg_name", c_char_p, c_void_p)
_declare(ggml, "ggml_backend_dev_count", c_size_t)
_declare(ggml, "ggml_backend_dev_get", c_void_p, c_size_t)

# llama-cpp-python's own table of levels is out of date; this is ggml's.
_LEVELS = {3: logging.WARNING, 4: logging.ERROR}
_logger = logging.getLogger("gguf_bridge")
_logger.addHandler(logging.NullHandler())  # or, with no log set up, Python prints to stderr
_errors: deque[str] = deque(maxlen=8)
_listeners: list[Callable[[str], None]] = []


def _log(level: int, text: bytes, _data: int | None) -> None:
    line = text.decode(errors="replace").strip()
    if line and (severity := _LEVELS.get(level)):
        _logger.log(severity, "%s", line)
        if severity == logging.ERROR:
            _errors.append(line)
    for listener in _listeners:
        listener(line)


def take_errors() -> list[str]:
    """The errors logged since the last call: the only explanation of a null result."""
    errors = list(_errors)
    _errors.clear()
    return errors


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Pass every line that llama.cpp logs to `listener`."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


_log_callback = llama.llama_log_callback(_log)
llama.llama_log_set(_log_callback, None)
# A wheel has copies in place of links, so llama.cpp's ggml may be another than the one above.
ggml_base.ggml_log_set(_log_callback, None)
llama.llama_backend_init()
