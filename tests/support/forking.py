"""Eagle's processes, forked from one that has done their imports.

Importing takes longer than most commands do. Each fork is still a process of its own, with the
caller's environment, folder and streams, and with its own exit code. Only Linux forks safely.
"""

import atexit
import gc
import os
import pickle
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from unittest import mock

ADDRESS = "EAGLE_TEST_FORKS"
_START = "EAGLE_TEST_FORKS_START"
# Not the downloads, whose library reads its settings as it is imported.
_CHILDREN = (
    "eagle_tui.engine.worker",
    "eagle_tui.engine.schema_worker",
    "eagle_tui.library.worker",
    "gguf_bridge.sandbox_worker",
)
_READ_AT_THE_START = ("PYTHON", "LD_", "OMP_", "LLAMA_CPP", "LANG", "LC_", "TZ", "TMPDIR")


def _start_of(environment):
    return repr(sorted(v for v in environment.items() if v[0].startswith(_READ_AT_THE_START)))


def can_fork(environment):
    return ADDRESS in environment and environment[_START] == _start_of(environment)


class Fork:
    """As much of `Popen` as Eagle uses. Its input is always a pipe."""

    def __init__(self, module, arguments, env, stdout, stderr, **_):
        reading, writing = os.pipe()
        self.stdin, self.stdout, self.returncode = os.fdopen(writing, "wb"), None, None
        if stdout == subprocess.PIPE:
            ours, output = os.pipe()
            self.stdout = os.fdopen(ours, "rb")
        else:
            output = os.dup(stdout.fileno())
        silent = stderr == subprocess.DEVNULL
        errors = os.open(os.devnull, os.O_WRONLY) if silent else os.dup(stderr.fileno())
        os.umask(mask := os.umask(0o077))
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(env[ADDRESS])
            socket.send_fds(server, [b"."], streams := [reading, output, errors])
            server.sendall(pickle.dumps((module, arguments, dict(env), os.getcwd(), mask)))
            self._news = server.makefile("rb", buffering=0)
        for descriptor in streams:
            os.close(descriptor)
        self.pid, self._waiting = int(self._news.readline()), threading.Lock()

    def wait(self):
        with self._waiting:
            if self.returncode is None:
                self.returncode = int(self._news.readline())
                self._news.close()
        return self.returncode

    def poll(self):
        with suppress(ValueError, OSError):  # another thread has just waited
            if self.returncode is None and select.select([self._news], [], [], 0)[0]:
                self.wait()
        return self.returncode

    def kill(self):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for stream in filter(None, (self.stdout, self.stdin)):
            with suppress(BrokenPipeError):
                stream.close()
        self.wait()


class _Popen(subprocess.Popen):
    def __new__(cls, args, *more, **options):
        match args:
            case [_, "-P", "-m", module, *rest] if module in _CHILDREN and can_fork(options["env"]):
                return Fork(module, rest, **options)
        return super().__new__(cls)


@contextmanager
def forking():
    """Within it, `can_fork` holds, and this process's engines and readers are forks."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/forks")
        listener.listen()
        command = [sys.executable, "-m", __name__, str(listener.fileno())]
        root, passed = Path(__file__).parents[2], [listener.fileno()]
        with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, pass_fds=passed) as server:
            listener.close()  # so that a server that died refuses, and nobody waits for it
            with (
                mock.patch.dict(os.environ, {ADDRESS: address, _START: _start_of(os.environ)}),
                mock.patch("subprocess.Popen", _Popen),
            ):
                yield
            server.kill()  # it may still be importing


def _import_all():
    for package in ("eagle_tui.cli", "eagle_tui.calibration", "eagle_tui.evaluation"):
        for each in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if each.name not in ("eagle_tui.cli.chat", "eagle_tui.cli.gpu"):
                import_module(each.name)
    import_module("eagle_tui.engine.worker.runtime")
    for module in _CHILDREN[1:]:
        import_module(module)
        del sys.modules[module]  # it will run as __main__
    assert "huggingface_hub" not in sys.modules
    import_module("chardet").detect("Its tables are read at first use: café".encode("cp1252"))
    gc.freeze()


def _serve(listener):
    """Returns in each fork, with the module that it is to run. Ends when the tests do."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while 0 not in select.select([0, listener], [], [])[0]:
        with listener.accept()[0] as caller:
            if os.fork() == 0:
                listener.close()
                return _fork_and_watch(caller)
    os._exit(0)


def _fork_and_watch(caller):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setsid()
    streams = socket.recv_fds(caller, 1, 3)[1]
    with caller.makefile("rb") as request:
        module, sys.argv[1:], environment, folder, mask = pickle.load(request)
    pid = os.fork()
    for number, descriptor in enumerate(streams):
        if not pid:
            os.dup2(descriptor, number)
        os.close(descriptor)
    if pid:
        with suppress(OSError):
            caller.sendall(b"%d\n" % pid)
            caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.umask(mask)
    # The inherited ones remember what kind of file they were opened on.
    sys.stdin = sys.__stdin__ = os.fdopen(0, closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", 1, errors="backslashreplace", closefd=False)
    return module


def _leave(code):
    """After all other exit handlers. Taking so many modules apart would cost most of the gain."""
    if code:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code[0])


if __name__ == "__main__":
    atexit.register(_leave, exit_code := [])
    _import_all()
    subprocess.Popen = _Popen
    wanted = _serve(socket.socket(fileno=int(sys.argv[1])))
    try:
        runpy.run_module(wanted, run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        exit_code.append(ending.code or 0)
        raise
