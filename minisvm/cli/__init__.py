"""The command line. A user's mistake ends here, as one line and a non-zero exit."""

from __future__ import annotations

import errno
import io
import os
import stat
import sys
import warnings
from collections.abc import Sequence

from ..formats.text import STDOUT, source
from .flags import parse
from .terminal import tell
from .training import grid, train, tune
from .using import export, plot, predict

COMMANDS = {command.__name__: command for command in (tune, train, predict, grid, plot, export)}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return the exit status."""
    write_any_label()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            args = parse(list(sys.argv[1:] if argv is None else argv))
            COMMANDS[args.command](args)
        print(end="", flush=True)  # Unlike sys.stdout.flush, this allows for there being none.
        return 0
    except SystemExit:  # From --help and --version.
        return 0
    except KeyboardInterrupt:
        tell("interrupted")
        return 130
    except OSError as error:
        if is_closed_pipe(error):  # The reader has had enough, as `head` does.
            return 141
        tell(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError as error:
        tell(f"out of memory. {error}")
    except ValueError as error:
        tell(str(error))
    finally:
        drop_unwritable_output()
    return 1


def write_any_label() -> None:
    """Redirected output is UTF-8, as files are. Windows would choose a code page of 256 letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def is_closed_pipe(error: OSError) -> bool:
    """Windows reports one as an invalid argument."""
    if error.errno == errno.EINVAL and error.filename in (None, STDOUT):
        return stat.S_ISFIFO(os.fstat(source(STDOUT)).st_mode)
    return isinstance(error, BrokenPipeError)


def drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
