"""Naming a value by its content."""

import hashlib
import json


def digest(value: object) -> str:
    """SHA-256 of the value as JSON. Stored files hold these, so the encoding must not change."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
