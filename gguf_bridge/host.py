"""The machine: its kind, its Python, and the cores and memory that this process may really use."""

import math
import os
import platform
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import psutil

_ROOT = Path("/")


def is_intel_mac() -> bool:
    return sys.platform == "darwin" and platform.machine() != "arm64"


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


def python_command(module: str) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that run `module`, importing nothing from the user's folder.

    On Windows, a virtual environment's Python only launches the real one. It is passed over, as
    `multiprocessing` does, so that the process to measure, kill and wait for is the one at work.
    """
    python, environment = sys.executable, dict(os.environ)
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        environment["__PYVENV_LAUNCHER__"] = python
        python = getattr(sys, "_base_executable", python)
    return [python, "-P", "-m", module], environment


def default_threads() -> int:
    """One for each fast physical core: ggml's threads wait for the slowest after every node."""
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    if sys.platform == "linux":
        cores = linux_cores(os.sched_getaffinity(0), _ROOT)
    elif sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]
        cores = int(subprocess.run(command, capture_output=True).stdout or cores)
    return cores


def logical_cores() -> int:
    cores = os.cpu_count() or 1
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    return cores


def others_cpu_seconds() -> float:
    """A clock that runs while other programs use any core."""
    times = psutil.cpu_times()
    busy = times.user + times.system + getattr(times, "nice", 0) + getattr(times, "steal", 0)
    return float(busy) - time.process_time()


def linux_cores(allowed: set[int], root: Path) -> int:
    """Without twin threads and Intel's efficiency cores, and within a container's quota."""
    fast = allowed - _cpu_set(_read(root / "sys/devices/cpu_atom/cpus")) or allowed
    cpus = root / "sys/devices/system/cpu"
    counts = [len({_read(cpus / f"cpu{n}/topology/thread_siblings_list") or n for n in fast})]
    for group in _control_groups(root):
        quota, _, period = _read(group / "cpu.max").partition(" ")
        if quota.isdigit():
            counts.append(max(1, math.floor(int(quota) / int(period))))
    return min(counts)


def free_memory(root: Path = _ROOT) -> float:
    """The bytes that a model may take: with swap, and within a container's limit."""
    memory = psutil.virtual_memory()
    amounts = [memory.available + _free_swap()]
    if sys.platform == "darwin":  # it compresses other programs, and makes swap when it needs it
        amounts = [max(amounts[0], memory.total * 3 // 4)]
    for group in _control_groups(root):
        if (limit := _read(group / "memory.max")).isdigit():
            # The rest of what a group is charged for is file cache, which gives way.
            usage = dict(line.split() for line in _read(group / "memory.stat").splitlines())
            amounts.append(int(limit) - int(usage.get("anon", 0)))
    return min(amounts)


def idle_memory() -> float:
    """The bytes that can be had without swapping anything out."""
    return min(psutil.virtual_memory().available, free_memory())


def total_memory() -> int:
    return psutil.virtual_memory().total


def _free_swap() -> int:
    try:
        with warnings.catch_warnings(action="ignore"):  # of counters that Eagle does not use
            return psutil.swap_memory().free
    except (OSError, RuntimeError):  # as on Windows, with its performance counters off
        return 0


def _control_groups(root: Path) -> Iterator[Path]:
    """This process's cgroup (version 2) and those above it, any of which may set a limit."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        if line.startswith("0::/"):
            own = Path(line.removeprefix("0::/"))
            yield from (root / "sys/fs/cgroup" / group for group in (own, *own.parents))


def _cpu_set(ranges: str) -> set[int]:
    bounds = (part.split("-") for part in ranges.split(",") if part)
    return {cpu for ends in bounds for cpu in range(int(ends[0]), int(ends[-1]) + 1)}


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""
