from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from gguf_bridge.host import free_memory, linux_cores

# Two fast cores with twin threads, and four efficiency cores.
LAPTOP = {
    "sys/devices/cpu_atom/cpus": "4-7",
    "proc/self/cgroup": "0::/user/app",
    **{
        f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list": twins
        for cpu, twins in enumerate(["0-1", "0-1", "2-3", "2-3", "4", "5", "6", "7"])
    },
}


def machine(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    return root


@pytest.mark.parametrize(
    ("allowed", "quota", "threads"),
    [
        (range(8), "max 100000", 2),
        ({0, 1}, "max 100000", 1),
        ({4, 5, 6}, "max 100000", 3),
        (range(8), "150000 100000", 1),
        (range(8), "20000 100000", 1),
        (range(8), "900000 100000", 2),
    ],
)
def test_threads_are_the_fast_cores_that_may_be_used(tmp_path, allowed, quota, threads):
    root = machine(tmp_path, LAPTOP | {"sys/fs/cgroup/user/cpu.max": quota})
    assert linux_cores(set(allowed), root) == threads


def test_without_a_topology_every_allowed_processor_counts(tmp_path):
    assert linux_cores({0, 2, 5}, tmp_path) == 3


def test_a_containers_limit_bounds_free_memory(tmp_path):
    limits = {
        "sys/fs/cgroup/user/app/memory.max": "max",
        "sys/fs/cgroup/user/memory.max": "5000",
        "sys/fs/cgroup/user/memory.stat": "anon 1000\nfile 3000",
    }
    assert free_memory(machine(tmp_path, LAPTOP | limits)) == 4000


@pytest.mark.parametrize("error", [RuntimeError("PdhAddEnglishCounterW failed"), OSError()])
def test_swap_that_cannot_be_measured_counts_as_none(tmp_path, monkeypatch, error):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=7, total=8))
    monkeypatch.setattr(psutil, "swap_memory", Mock(side_effect=error))
    assert free_memory(tmp_path) == 7
