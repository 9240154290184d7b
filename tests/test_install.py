import shutil
import signal
import subprocess
import sys

import pytest

from eagle_tui.engine.probe import probe_build
from eagle_tui.errors import EagleError
from eagle_tui.install import REQUIREMENT, explain_exit, repair_command


@pytest.fixture
def problem_with(tmp_path, monkeypatch):
    """What `eagle doctor` says of a llama-cpp-python with this source."""

    def problem(source):
        (tmp_path / "llama_cpp.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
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
    assert "CXXFLAGS=-U__AMX_INT8__" in advice
    assert f"{REQUIREMENT} --no-cache --no-binary llama-cpp-python" in advice


@pytest.mark.parametrize("code", [0, 1, signal.SIGILL, -signal.SIGABRT, -9, 0xC0000005])
def test_other_deaths_are_not_blamed_on_the_processor(code):
    assert explain_exit(code) is None
