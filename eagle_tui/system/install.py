"""How to get a working, or a faster, build of llama.cpp. Imports nothing from it."""

import importlib
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path

from eagle_tui.errors import ChildDiedError, EagleError
from gguf_bridge.host import is_intel_mac

_PACKAGE, VERSION = "llama-cpp-python", "0.3.38"
REQUIREMENT = f"{_PACKAGE}=={VERSION}"
WHEEL_INDEXES = "https://abetlen.github.io/llama-cpp-python/whl"
LIBRARIES_VARIABLE = "LLAMA_CPP_LIB_PATH"
_WINDOWS_ILLEGAL_INSTRUCTION = 0xC000001D
_FROM_SOURCE = ("--no-cache", "--no-binary", _PACKAGE)

# As the loaders of glibc, musl and macOS say it.
_MISSING_LIBRARY = re.compile(
    r"([^\s:]+): cannot open shared object|Error loading shared library ([^\s:]+):"
    r"|Library not loaded: (\S+)"
)
# Windows does not say which one is missing.
_MISSING_DEPENDENCY = re.compile(r"Could not find module '(.+?)' \(or one of its dependencies\)")
# By the name of the missing library, or of the backend that needs it. No wheel holds these.
_GPU_SOFTWARE = {
    r"libcuda\.": "NVIDIA's driver",
    r"libcudart|libcublas|ggml-cuda": (
        "NVIDIA's CUDA Toolkit, of the wheel's major version (12 for cu124), and name its library "
        "folder in LD_LIBRARY_PATH, or on Windows its own folder in CUDA_PATH"
    ),
    r"libvulkan|ggml-vulkan": "your GPU's driver and the Vulkan loader (libvulkan1, vulkan-loader)",
    r"lib(amd)?hip|libroc|libhsa|ggml-hip": "AMD's ROCm, or on Windows its HIP SDK",
}


def repair_command() -> str:
    """The command that puts llama-cpp-python into the running Python: prebuilt, if there is one."""
    if is_intel_mac():
        return _install_command(*_FROM_SOURCE)
    build = "metal" if sys.platform == "darwin" else "cpu"
    return _install_command("--index", f"{WHEEL_INDEXES}/{build}")


def _install_command(*source: str) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    install = ["uv", "pip", "install", "--python", sys.executable, "--reinstall", "--no-deps"]
    return join([*install, REQUIREMENT, *source])


def _compile_advice() -> str:
    command = _install_command(*_FROM_SOURCE)
    return f"Compile it on this machine, which needs a C++ compiler, with: {command}"


def explain_exit(code: int, last_words: str = "") -> str | None:
    """The cause and its cure, if a child's end shows that the build is at fault.

    On Windows, ctypes turns a fault in the calling thread into an OSError.
    """
    is_raised = f"[WinError {_WINDOWS_ILLEGAL_INSTRUCTION - 2**32}]" in last_words
    if not (is_raised or code == -signal.SIGILL or code % 2**32 == _WINDOWS_ILLEGAL_INSTRUCTION):
        return None
    cause = "This build of llama.cpp ran an illegal instruction. It was made for another processor"
    if sys.platform == "linux":
        cause += ", or by GCC 12 on an Intel Xeon, where CXXFLAGS=-U__AMX_INT8__ must be set"
    return f"{cause}. {_compile_advice()}"


def blames_build(death: ChildDiedError) -> bool:
    return explain_exit(death.code, str(death)) is not None


def require_llama_cpp() -> None:
    """Load llama.cpp, or raise with the repair."""
    _prepare_toolkits()
    try:
        # A build without backends of its own loads any from the current directory, and Windows
        # looks there for libraries.
        with _away_from_current_directory():
            found = importlib.import_module("llama_cpp").__version__
            # Another version's C structures differ, and would be misread without any error.
            if found.partition("+")[0] != VERSION:
                raise EagleError(
                    f"Eagle needs {_PACKAGE} {VERSION}, and {found} is installed. "
                    f"Repair it with: {repair_command()}"
                )
            importlib.import_module("gguf_bridge.native")
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        raise EagleError(f"llama.cpp cannot be loaded{_explain_load(str(error))}") from error


def _prepare_toolkits() -> None:
    """llama-cpp-python fails on a toolkit that has gone, and misses the DLLs of CUDA 13."""
    if sys.platform == "win32":
        for variable in ("CUDA_PATH", "HIP_PATH"):
            toolkit = Path(os.environ.get(variable, ""))
            folders = [toolkit / name for name in ("bin", "lib", "bin/x64")]
            found = [each for each in folders if each.is_absolute() and os.path.isdir(each)]
            if found[:2] != folders[:2]:
                os.environ.pop(variable, None)
            for folder in found:  # which of the two counts depends on how Python was installed
                os.add_dll_directory(str(folder))
                os.environ["PATH"] = f"{os.environ.get('PATH', '')}{os.pathsep}{folder}"


def _away_from_current_directory() -> AbstractContextManager[object]:
    try:
        if libraries := os.environ.get(LIBRARIES_VARIABLE):
            os.environ[LIBRARIES_VARIABLE] = os.path.abspath(libraries)
        os.getcwd()
    except FileNotFoundError:  # it has been deleted, so it holds nothing
        return nullcontext()
    return chdir(Path(__file__).parent)


def _explain_load(error: str) -> str:
    if cure := explain_exit(0, error):
        return f". {cure}"
    if match := _MISSING_LIBRARY.search(error):
        missing = Path(next(filter(None, match.groups()))).name
        clues, software = [missing], "your system's package that holds it"
    elif match := _MISSING_DEPENDENCY.search(error):
        missing = "a library that it needs"
        clues = [path.name for path in Path(match[1]).parent.glob("ggml-*.dll")]
        software = "Microsoft's Visual C++ Redistributable"
    elif re.search(r"version `(GLIBC|CXXABI)\S+ not found", error):
        return f": it was built for a newer system ({error}). {_compile_advice()}"
    if not match or missing.startswith(("libggml", "libllama")):
        return f" ({error}). Repair it with: {repair_command()}"
    for names, gpu_software in _GPU_SOFTWARE.items():
        if any(re.match(names, clue) for clue in clues):
            return (
                f": {missing} is missing. Install {gpu_software}. "
                f"Or do without the GPU, with: {repair_command()}"
            )
    return f": {missing} is missing. Install {software}."
