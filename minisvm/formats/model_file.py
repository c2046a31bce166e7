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
from typing import IO, Any

import numpy as np

from ..estimators.base import ESTIMATORS, Estimator
from . import libsvm_model
from .atomic import write_whole
from .model_fields import Fields, assemble, describe
from .text import FilePath, as_text, reading

FORMAT, VERSION, HEADER = "minisvm model", 3, "header.json"
ANY_SIZE = 2**26  # Bytes that any file may unpack to, and how many more for each of its own:
MOST_GROWTH = 250  # `pack` shrinks even zeros by under 230 times.


def save(model: Estimator, path: FilePath, *, libsvm: bool = False) -> None:
    """Write a fitted model to exactly `path`, whole or not at all; in LIBSVM's format if asked."""
    name = type(model).__name__
    if not isinstance(model, Estimator):
        raise ValueError(f"model must be one of minisvm's estimators, got {name}")
    if ESTIMATORS[name] is not type(model):
        raise ValueError(f"a file names its model's class, and another class is called {name}")
    if callable(model.fitted_.kernel.kind) or callable(model.get_params().get("kernel")):
        raise ValueError(
            "a callable kernel cannot be saved: it is code, and loading a model never runs code. "
            "Use a named kernel, or pass its values with kernel='precomputed'"
        )
    write_whole(path, libsvm_model.to_text(model).encode() if libsvm else pack(*describe(model)))


def load(path: FilePath) -> Any:
    """The model in a file that `save` or LIBSVM wrote. Any other file raises a ValueError."""
    with reading(path) as file:
        if file.peek(2).startswith(b"PK"):
            fields = unpack(file if file.seekable() else io.BytesIO(file.read()))
        else:
            with as_text(file) as text:
                fields = libsvm_model.parse(text)
        if isinstance(name := fields[0].get("estimator"), str) and name not in ESTIMATORS:
            raise ValueError(f"no model is called {name!r}; if the class is yours, import it first")
        with damage():
            return assemble(*fields)


def pack(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> bytes:
    buffer, header = io.BytesIO(), {"format": FORMAT, "version": VERSION, **header}
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(HEADER, "w") as member:
            member.write(json.dumps(header, allow_nan=False).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(file: IO[bytes]) -> Fields:
    room = ANY_SIZE + MOST_GROWTH * file.seek(0, os.SEEK_END)
    with damage():
        archive = zipfile.ZipFile(file)
    if (size := sum(member.file_size for member in archive.infolist())) > room:
        raise ValueError(f"it would unpack to {size:,} bytes; a model this size has under {room:,}")
    with damage():
        header = read_member(archive, HEADER) if HEADER in archive.namelist() else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("not a model file: it is a zip archive with no minisvm header")
    if header.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"the file has format version {header.get('version')!r}, but this minisvm reads only "
            f"up to version {VERSION}; upgrade minisvm"
        )
    with damage():
        return header, {name: read_member(archive, f"{name}.npy") for name in {*header["arrays"]}}


def read_member(archive: zipfile.ZipFile, name: str) -> Any:
    """The header or an array."""
    info = archive.getinfo(name)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is not packed by deflate")  # zipfile bounds no other method.
    with archive.open(info) as member:
        if name == HEADER:
            content = json.loads(member.read(info.file_size))
        else:
            content = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # Reading a member to its end is also what verifies its checksum.
            raise ValueError(f"{name} goes on after its array")
    return content


@contextmanager
def damage() -> Iterator[None]:
    """zipfile, zlib, json and NumPy each have many errors of their own; callers get one."""
    try:
        yield
    except Exception as error:
        detail = f"missing: {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"the model file is damaged or cut short ({detail})") from None
