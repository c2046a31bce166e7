"""The command line. A user's mistake ends here, as one line and a non-zero exit."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Sequence

from .flags import parse
from .terminal import tell
from .training import grid, train
from .using import plot, predict

COMMANDS = {"train": train, "predict": predict, "grid": grid, "plot": plot}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return the exit status."""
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
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        return 141
    except OSError as error:
        tell(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError as error:
        tell(f"out of memory. {error}")
    except ValueError as error:
        tell(str(error))
    finally:
        drop_unwritable_output()
    return 1


def drop_unwritable_output() -> None:
    """Or Python would try again as it exits, and print a traceback."""
    try:
        print(end="", flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
