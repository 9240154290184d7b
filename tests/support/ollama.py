"""A stand-in for Ollama's store."""

import json
import os
from pathlib import Path

from tests.support.tiny_models import write_tiny_model


def ollama_model(name, *arguments, layers=(), **options):
    """Returns the path of its weights."""
    root, digest = Path(os.environ["OLLAMA_MODELS"]), name.encode().hex()
    manifest = root / "manifests/registry.ollama.ai/library" / name.replace(":", "/")
    for folder in (manifest.parent, root / "blobs"):
        folder.mkdir(parents=True, exist_ok=True)
    entries = [
        {"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{digest}"}
        for kind in ("model", *layers)
    ]
    manifest.write_text(json.dumps({"config": {"digest": "sha256:00"}, "layers": entries}))
    return write_tiny_model(root / "blobs" / f"sha256-{digest}", *arguments, **options)
