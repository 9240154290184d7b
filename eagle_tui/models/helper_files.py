"""Where the helper models come from, and where they are kept."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from eagle_tui.errors import EagleError
from eagle_tui.models.reference import HELPERS_NAME, models_folder

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Helper:
    """`checksums` has the SHA-256 of the weights, and git's blob hash of each small file."""

    name: str
    repo: str
    revision: str
    download_size: int
    checksums: dict[str, str] = field(compare=False)

    @property
    def folder(self) -> Path:
        """It gets this name only once it is whole."""
        return helpers_folder() / f"{self.name}-{self.revision[:8]}-v{_FORMAT_VERSION}"

    @property
    def unfinished(self) -> Path:
        return helpers_folder() / f"{self.name}.unfinished"


EMBEDDER = Helper(
    "embedder",
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    91_335_235,
    {
        "config.json": "72b987fd805cfa2b58c4c8c952b274a11bfd5a00",
        "tokenizer.json": "cb202bfe2e3c98645018a6d12f182a434c9d3e02",
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
)
RERANKER = Helper(
    "reranker",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    91_582_788,
    {
        "config.json": "88bc4f74b33a2073abc9a66cb532b889448ac3ed",
        "tokenizer.json": "688882a79f44442ddc1f60d70334a7ff5df0fb47",
        "model.safetensors": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
    },
)
READER = Helper(
    "reader",
    "deepset/roberta-base-squad2",
    "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    497_610_153,
    {
        "config.json": "a1f66a8df792b74eb796ed468eb1fcb1d739d558",
        "vocab.json": "0a39732b2d8be8e493cab3da68b68cc3e28221de",
        "merges.txt": "226b0752cac7789c48f0cb3ec53eda48b7be36cc",
        "model.safetensors": "ac5db66fdcfecb400345d09787b71009d60805ef9883451071669cf951b5e2c7",
    },
)
HELPERS = (EMBEDDER, RERANKER, READER)


def helpers_folder() -> Path:
    return models_folder() / HELPERS_NAME


def missing_helpers() -> list[Helper]:
    return [helper for helper in HELPERS if not helper.folder.is_dir()]


def helpers_size() -> int:
    """The bytes on disk, finished or not."""
    return sum(path.stat().st_size for path in helpers_folder().rglob("*") if path.is_file())


def remove_helpers() -> int:
    """Returns the bytes freed."""
    if not helpers_folder().exists():
        raise EagleError("The helpers are not on disk. `eagle models list` shows what is.")
    freed = helpers_size()
    shutil.rmtree(helpers_folder())
    return freed
