import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from eagle_tui.engine.probe import probe_build
from eagle_tui.errors import EagleError
from eagle_tui.models import worker
from eagle_tui.models.reference import parse_reference
from eagle_tui.system import install
from eagle_tui.system.child import Child
from eagle_tui.system.install import REQUIREMENT, explain_exit, repair_command
from eagle_tui.system.jobs import Job


@pytest.fixture
def problem_with(tmp_path, monkeypatch):
    """What `eagle doctor` says of a llama-cpp-python with this source."""

    def problem(source):
        (tmp_path / "llama_cpp.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
        with pytest.raises(EagleError) as caught:
            probe_build()
        return str(caught.value)

    return problem


@pytest.mark.parametrize("version", ["0.3.37", "0.3.380", "0.4.0"])
def test_another_version_is_refused_with_the_repair(problem_with, version):
    message = problem_with(f"__version__ = '{version}'")
    assert f"and {version} is installed" in message
    assert repair_command() in message


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="builds an ELF file")
@pytest.mark.parametrize(
    ("library", "cure"),
    [
        ("libcudart.so.99", "CUDA Toolkit"),
        ("libcublas.so.99", "CUDA Toolkit"),
        ("libcuda.so.99", "NVIDIA's driver"),
        ("libvulkan.so.99", "Vulkan loader"),
        ("libamdhip64.so.99", "ROCm"),
        ("libgomp.so.99", "your system's package"),
    ],
)
def test_a_missing_library_is_named_with_its_cure(tmp_path, monkeypatch, library, cure):
    build = ["cc", "-shared", "-xc", "/dev/null", "-xnone", "-Wl,--no-as-needed", "-o"]
    subprocess.run([*build, tmp_path / "gone.so", f"-Wl,-soname,{library}"], check=True)
    subprocess.run([*build, tmp_path / "libllama.so", tmp_path / "gone.so"], check=True)
    monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(tmp_path))
    with pytest.raises(EagleError, match=f"{library} is missing. Install .*{cure}"):
        probe_build()


WINDOWS = "Could not find module '{}/llama.dll' (or one of its dependencies). Try using the full"


@pytest.mark.parametrize(
    ("error", "backend", "advice"),
    [
        (WINDOWS, "cuda", "CUDA_PATH"),
        (WINDOWS, "vulkan", "Vulkan loader"),
        (WINDOWS, "cpu", "Visual C++"),
        ("dlopen(x): Library not loaded: @rpath/libomp.dylib\n", "", "libomp.dylib is missing"),
        ("Error loading shared library libgomp.so.1: No such file", "", "libgomp.so.1 is missing"),
        ("libstdc++.so.6: version `GLIBCXX_3.4.32' not found", "", "--no-binary"),
        ("libggml.so.0: cannot open shared object file", "", "Repair it with"),
    ],
)
def test_other_loaders_messages(problem_with, tmp_path, error, backend, advice):
    (tmp_path / f"ggml-{backend}.dll").touch()
    assert advice in problem_with(f"raise RuntimeError({error.format(tmp_path)!r})")


@pytest.mark.parametrize("code", [-signal.SIGILL, 0xC000001D, 0xC000001D - 2**32])
def test_an_illegal_instruction_is_cured_by_compiling(code):
    advice = explain_exit(code)
    assert "illegal instruction" in advice
    assert ("CXXFLAGS=-U__AMX_INT8__" in advice) == (sys.platform == "linux")
    assert f"{REQUIREMENT} --no-cache --no-binary llama-cpp-python" in advice


@pytest.mark.parametrize("code", [0, 1, signal.SIGILL, -signal.SIGABRT, -9, 0xC0000005])
def test_other_deaths_are_not_blamed_on_the_processor(code):
    assert explain_exit(code) is None


ILLEGAL = "[WinError -1073741795] Windows Error 0xc000001d"


@pytest.mark.parametrize(
    "source",
    [
        f"raise OSError({ILLEGAL!r})",
        f"raise RuntimeError('Failed to load shared library: ' + {ILLEGAL!r})",
        f"import os; os.write(2, {ILLEGAL.encode()!r}); os._exit(1)",
    ],
)
def test_windows_raises_an_illegal_instruction(problem_with, source):
    message = problem_with(source)
    assert "made for another processor" in message
    assert repair_command() not in message  # which would bring the same wheel again


def test_an_illegal_instruction_while_converting_is_not_blamed_on_the_disk(monkeypatch):
    def build(*_):
        raise OSError(ILLEGAL)

    monkeypatch.setattr(worker, "_build", build)
    with pytest.raises(EagleError, match="made for another processor"):
        worker._fetch(parse_reference("smollm2-135m"), Job())


def test_an_intel_mac_has_no_wheel_to_repair_with(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    assert repair_command().endswith("/metal")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    assert repair_command().endswith("--no-binary llama-cpp-python")


@pytest.mark.parametrize("variable", ["CUDA_PATH", "HIP_PATH"])
@pytest.mark.parametrize("folders", [[], ["bin"], ["bin", "lib"], ["bin", "lib", "bin/x64"]])
def test_windows_gets_only_the_toolkits_folders_that_exist(
    monkeypatch, tmp_path, variable, folders
):
    """llama-cpp-python's own loader runs, as it does on Windows."""
    from llama_cpp import _ctypes_extensions as loader

    added = set()
    for name in folders:
        (tmp_path / "toolkit" / name).mkdir(parents=True)
    monkeypatch.setattr(os, "environ", {"PATH": "", variable: str(tmp_path / "toolkit")})
    monkeypatch.setattr(
        os, "add_dll_directory", lambda path: os.stat(path) and added.add(path), raising=False
    )
    for module in (install, loader):
        monkeypatch.setattr(module, "sys", SimpleNamespace(platform="win32", version_info=(3, 11)))
    install.require_llama_cpp()
    with pytest.raises(FileNotFoundError, match="base name 'absent'"):  # it came to the end
        loader.load_shared_library("absent", tmp_path)
    expected = {str(tmp_path / "toolkit" / name) for name in folders}
    assert added == {str(tmp_path), *expected}
    assert expected <= set(os.environ["PATH"].split(os.pathsep))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in launcher is a shell script")
def test_a_child_on_windows_is_python_itself_in_the_virtual_environment(monkeypatch, tmp_path):
    venv.create(tmp_path, symlinks=True)
    (launcher := tmp_path / "bin/launcher").write_text(f'#!/bin/sh\n{tmp_path}/bin/python "$@"\n:')
    launcher.chmod(0o700)
    packages = next(tmp_path.glob("lib/*/site-packages"))
    (packages / "ours.pth").write_text("\n".join(sys.path))
    (packages / "who.py").write_text(
        "import os, sys, eagle_tui.system.child as c; c.serve(lambda *_: (os.getpid(), sys.prefix))"
    )
    windows = SimpleNamespace(**vars(sys) | {"platform": "win32", "prefix": str(tmp_path)})
    windows.executable = str(launcher)
    monkeypatch.setattr("gguf_bridge.host.sys", windows)
    with closing(Child("who", "It")) as child:
        assert child.call("who", Job()) == (child.pid, str(tmp_path))
    assert not psutil.pid_exists(child.pid)
