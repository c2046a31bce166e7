"""Writing a file whole or not at all."""

from __future__ import annotations

import errno
import os
import shutil
from contextlib import suppress

from .text import FilePath, Stream, source


def write_whole(path: FilePath, content: bytes) -> None:
    """Write beside `path`, then rename: a failure or Ctrl-C leaves the old file as it was."""
    check_writable(path)
    try:
        if is_stream(path):
            # Opening a redirected stream by its name would cut the file that lies behind it.
            with open(standard_stream(path) or path, "wb", closefd=not standard_stream(path)) as f:
                f.write(content)
        else:
            replace(os.path.realpath(path), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def replace(target: str, content: bytes) -> None:
    draft = os.path.join(os.path.dirname(target), f".minisvm-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(OSError):  # There may be no old file, or no modes on this file system.
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(OSError):
            os.remove(draft)


def check_writable(path: FilePath) -> None:
    """Raise what `write_whole` would, as far as can be told before there is anything to write."""
    if isinstance(path, Stream):
        return
    name, target = os.fspath(path), os.path.realpath(path)
    folder = os.path.dirname(target)
    if os.path.isdir(target) or not os.path.basename(name):
        raise OSError(errno.EISDIR, "this names a folder, not a file", name)
    if is_stream(path):
        return
    if not os.path.isdir(folder):
        raise OSError(errno.ENOENT, f"there is no folder {folder}", name)
    for place in (folder, target):
        if os.path.exists(place) and not os.access(place, os.W_OK):
            raise OSError(errno.EACCES, f"{place} is read-only", name)


def is_stream(path: FilePath) -> bool:
    """Pipes, devices and the process's own output can be written to, but not replaced."""
    return bool(standard_stream(path)) or (os.path.exists(path) and not os.path.isfile(path))


def standard_stream(path: FilePath) -> int | None:
    """1 or 2, if `path` is the standard output or error."""
    return next((n for n in (1, 2) if source(path) == n or same_file(path, n)), None)


def same_file(a: FilePath | int, b: FilePath | int) -> bool:
    """Whether two paths or descriptors are known to lead to one file."""
    try:
        first, second = os.stat(source(a)), os.stat(source(b))
    except OSError:
        return False
    # Windows gives NUL, consoles and pipes all the inode 0.
    return first.st_ino != 0 and os.path.samestat(first, second)
