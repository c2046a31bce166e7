"""Labels and parameters as JSON can hold them, and back."""

from __future__ import annotations

import datetime
from decimal import Decimal
from typing import Any

import numpy as np

TAGS: dict[str, tuple[type, Any, Any]] = {  # What JSON lacks: the type, to text, and back.
    "float": (float, str, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime.datetime, str, datetime.datetime.fromisoformat),
    "date": (datetime.date, str, datetime.date.fromisoformat),
    "time": (datetime.time, str, datetime.time.fromisoformat),
}


def encode(value: Any) -> Any:
    """A label or a parameter, as JSON can hold it."""
    plain = value.item() if isinstance(value, np.generic) else value
    if isinstance(plain, dict):
        return {"dict": [[encode(key), encode(item)] for key, item in plain.items()]}
    if isinstance(plain, (tuple, list)):
        return {"tuple": [encode(item) for item in plain]}
    if (
        plain is None
        or isinstance(plain, (int, str))
        or (type(plain) is float and abs(plain) < np.inf)
    ):
        return plain
    for tag, (kind, write, read) in TAGS.items():
        if isinstance(plain, kind) and (kind is float or read(write(plain)) == plain):
            return {tag: write(plain)}
    raise ValueError(f"{value!r} cannot be saved without pickle; use numbers, text or dates")


def decode(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "tuple":
        return tuple(map(decode, content))
    return {decode(k): decode(v) for k, v in content} if tag == "dict" else TAGS[tag][2](content)
