"""Model files: a zip archive of `header.json` and NumPy arrays, described in docs/model-files.md.

Nothing in a file is ever run, and every field is checked before the model is handed out.
"""

from __future__ import annotations

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .. import estimators
from ..estimators.base import Model
from . import libsvm_model
from .atomic import write_whole
from .model_fields import Fields, assemble, describe
from .text import FilePath

FORMAT, VERSION, HEADER = "minisvm model", 1, "header.json"


def save(model: Any, path: FilePath, *, libsvm: bool = False) -> None:
    """Write a fitted model to exactly `path`, whole or not at all; in LIBSVM's format if asked."""
    if not isinstance(model, Model) or type(model).__name__ not in estimators.__all__:
        raise ValueError(f"model must be one of {estimators.__all__}, got {type(model).__name__}")
    model._require_fit()
    if callable(model.kernel) or callable(model._kernel.kind):
        raise ValueError(
            "a callable kernel cannot be saved: it is code, and loading a model never runs code. "
            "Use a named kernel, or pass its values with kernel='precomputed'"
        )
    write_whole(path, libsvm_model.to_text(model).encode() if libsvm else pack(*describe(model)))


def load(path: FilePath) -> Any:
    """The model in a file that `save` or LIBSVM wrote. Any other file raises a ValueError."""
    with open(os.fspath(path), "rb") as file:
        content = file.read()
    try:
        fields = unpack(content) if content.startswith(b"PK") else libsvm_model.parse(content)
        with damage():
            return assemble(*fields)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def pack(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    buffer, header = io.BytesIO(), {"format": FORMAT, "version": VERSION, **header}
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps(header, allow_nan=False).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(content: bytes) -> Fields:
    with damage():
        archive = zipfile.ZipFile(io.BytesIO(content))
        header = json.loads(archive.read(HEADER)) if HEADER in archive.namelist() else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("not a model file: it is a zip archive with no minisvm header")
    if header.get("version") != VERSION:
        raise ValueError(
            f"the file has format version {header.get('version')!r}, but this minisvm reads only "
            f"version {VERSION}; upgrade minisvm"
        )
    with damage():
        arrays = {
            # Reading a member to its end is what verifies its checksum.
            name: np.lib.format.read_array(
                io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False
            )
            for name in header["arrays"]
        }
    return header, arrays


@contextmanager
def damage() -> Iterator[None]:
    """zipfile, zlib, json and NumPy each have many errors of their own; callers get one."""
    try:
        yield
    except Exception as error:
        detail = f"missing: {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"the model file is damaged or cut short ({detail})") from None
