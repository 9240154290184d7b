"""llama.cpp's RPC backend on loopback: a device whose tensors are in another process."""

import ctypes
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil

from gguf_bridge.native import ggml, llama

LIBRARY = next(llama._base_path.glob("*ggml-rpc.*"), None)

# Python runs this as it starts, which is how the device gets into the engine. The server takes one
# client at a time, so the engine's own child must not connect.
_SITE = """
import ctypes, os, sys
if "eagle_tui.engine.worker" in sys.orig_argv and {only_if}:
    from gguf_bridge.native import ggml, llama
    rpc = ctypes.CDLL(llama._base_path / {library!r})
    rpc.ggml_backend_rpc_add_server.restype = ctypes.c_void_p
    ggml.ggml_backend_register(ctypes.c_void_p(rpc.ggml_backend_rpc_add_server({address!r})))
"""


@contextmanager
def remote_gpu(site_folder, only_if="True"):
    """Yield the server's process. An engine with `site_folder` in PYTHONPATH sees it as a GPU."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"127.0.0.1:{port}"
    site = _SITE.format(library=LIBRARY.name, address=address.encode(), only_if=only_if)
    (site_folder / "sitecustomize.py").write_text(site)
    with subprocess.Popen([sys.executable, __file__, address]) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield psutil.Process(server.pid)
        finally:
            server.kill()


if __name__ == "__main__":
    last = ggml.ggml_backend_dev_count() - 1  # the CPU is registered after any GPU
    devices = (ctypes.c_void_p * 1)(ggml.ggml_backend_dev_get(last))
    one = ctypes.c_size_t(1)
    ctypes.CDLL(LIBRARY).ggml_backend_rpc_start_server(
        sys.argv[1].encode(), None, one, one, devices
    )
