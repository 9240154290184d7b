"""The models that Eagle offers by name."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Checkpoint:
    """Safetensors weights, converted and quantized on the user's machine.

    `shards` has the SHA-256 of each file of weights. `ready` is the repository and the name of the
    publisher's own GGUF at the default quantization, which spares the conversion.
    """

    revision: str
    size: int
    shards: dict[str, str] = field(compare=False)
    extra_files: tuple[str, ...] = ()
    ready: tuple[str, str] | None = None

    @property
    def sha256(self) -> str:
        return "".join(self.shards.values())


@dataclass(frozen=True)
class Entry:
    """`quantization` is the default one; `size` is its bytes on disk."""

    name: str
    summary: str
    repo: str
    quantization: str
    size: int
    tested: bool
    checkpoint: Checkpoint | None = None
    filename: str | None = None
    sha256: str | None = None
    is_calibrated: bool = False


_WHOLE = "model.safetensors"
_SHARD = "model-0000{}-of-00002.safetensors".format

# Best first, by their answers and by how many of those the meter can rate.
CATALOGUE = (
    Entry(
        "qwen3-4b-instruct",
        "Best for writing, code, reasoning",
        "unsloth/Qwen3-4B-Instruct-2507-GGUF",
        "q4_k_m",
        2_497_281_120,
        tested=False,
        filename="Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
        sha256="3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
    ),
    Entry(
        "llama3.2-3b",
        "General chat; Meta's own licence",
        "bartowski/Llama-3.2-3B-Instruct-GGUF",
        "q4_k_m",
        2_019_377_696,
        tested=False,
        filename="Llama-3.2-3B-Instruct-Q4_K_M.gguf",
        sha256="6c1a2b41161032677be168d354123594c0e6e67d2b9227c84f296ad037c728ff",
    ),
    Entry(
        "smollm3-3b",
        "Everyday use; it can think first",
        "HuggingFaceTB/SmolLM3-3B",
        "q4_k_m",
        1_915_000_000,
        tested=True,
        is_calibrated=True,
        checkpoint=Checkpoint(
            "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
            6_150_235_008,
            {
                _SHARD(1): "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
                _SHARD(2): "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
            },
            extra_files=("chat_template.jinja",),
            ready=("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf"),
        ),
    ),
    Entry(
        "smollm2-1.7b",
        "Short everyday questions",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "q4_k_m",
        1_056_000_000,
        tested=True,
        is_calibrated=True,
        checkpoint=Checkpoint(
            "31b70e2e869a7173562077fd711b654946d38674",
            3_422_777_952,
            {_WHOLE: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"},
            ready=("HuggingFaceTB/SmolLM2-1.7B-Instruct-GGUF", "smollm2-1.7b-instruct-q4_k_m.gguf"),
        ),
    ),
    Entry(
        "granite3.3-2b",
        "Good answers; the meter rates fewer",
        "ibm-granite/granite-3.3-2b-instruct",
        "q4_k_m",
        1_545_000_000,
        tested=True,
        is_calibrated=True,
        checkpoint=Checkpoint(
            "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
            5_067_121_552,
            {
                _SHARD(1): "12880d33c0ad4726af5cf8c07406905f9b496253c58ee46f52be8bde8ccf2254",
                _SHARD(2): "a8757c5bf7627933e7fddbd9bab0533491b4dc0962820e0617f356ca1a379ffa",
            },
        ),
    ),
    Entry(
        "olmo2-1b",
        "Small, with open training data",
        "allenai/OLMo-2-0425-1B-Instruct",
        "q4_k_m",
        936_000_000,
        tested=True,
        is_calibrated=True,
        checkpoint=Checkpoint(
            "48d788eca847d4d7548f375ad03d3c9312f6139e",
            2_969_854_224,
            {_WHOLE: "36d044c73655bb904f822915e6294ba3dae8e6e1af5e703e9d452f2d6a3a294f"},
        ),
    ),
    Entry(
        "smollm2-360m",
        "Fast anywhere, and often wrong",
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "q8_0",
        386_000_000,
        tested=True,
        is_calibrated=True,
        checkpoint=Checkpoint(
            "a10cc1512eabd3dde888204e902eca88bddb4951",
            723_674_912,
            {_WHOLE: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"},
            ready=("HuggingFaceTB/SmolLM2-360M-Instruct-GGUF", "smollm2-360m-instruct-q8_0.gguf"),
        ),
    ),
    Entry(
        "smollm2-135m",
        "Tiny: for trying Eagle out",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "q8_0",
        145_000_000,
        tested=True,
        checkpoint=Checkpoint(
            "12fd25f77366fa6b3b4b768ec3050bf629380bac",
            269_060_552,
            {_WHOLE: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"},
        ),
    ),
)

WORKING_MEMORY = 2_000_000_000  # the attention cache, Eagle, and some room for other programs


def recommended(available_memory: float) -> Entry:
    """The best that fits, of those that come with a profile."""
    calibrated = (entry for entry in CATALOGUE if entry.is_calibrated)
    fitting = (entry for entry in calibrated if entry.size + WORKING_MEMORY <= available_memory)
    return next(fitting, CATALOGUE[-1])
