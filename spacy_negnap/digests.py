"""Digests by which journals, ledgers and pages know a value again."""

import hashlib
import json
from typing import Any


def digest_of(value: Any) -> str:
    """The SHA-256 of a value's JSON, in hexadecimal. Digests are stored, so this must not change.

    value: Anything. A part that JSON cannot hold counts as its `str`. The order of keys matters.
    """
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()
