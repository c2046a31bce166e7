"""Set up other platforms, run the tests there, and exchange models with them.

This needs Linux on x86-64 with micromamba, Wine and Node.js. The microcontrollers, which only take
exported C, need the programs that `devices.py` names. Other words are passed to pytest.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

from . import devices, exchange
from .setups import PLATFORMS, ready

CHECKS = ("tests", "models", "busy", "exports")
NAMES = (*PLATFORMS, *devices.DEVICES)
MODELS = Path("build/platform-models")  # Within the project, which is all that Pyodide sees.


def runs(python: list[str | Path], *words: str | Path) -> bool:
    """Whether `python -m words` succeeds. Its output is piped, as Wine needs without a console."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("MINISVM_")}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*python, "-m", *words], env=env, **streams) as process:
        while output := process.stdout.read1():
            print(output.decode(errors="replace"), end="", flush=True)
    return process.returncode == 0


def models_travel(name: str, python: list[str | Path]) -> bool:
    def both_ways(writer: list[str | Path], reader: list[str | Path], folder: Path) -> bool:
        folder.mkdir(parents=True, exist_ok=True)
        written = runs(writer, exchange.__name__, "write", folder)
        return written and runs(reader, exchange.__name__, "check", folder)

    here = [sys.executable]
    return both_ways(python, here, MODELS / name) & both_ways(here, python, MODELS / "here")


def verdicts(name: str, options: argparse.Namespace, for_pytest: list[str]) -> dict[str, bool]:
    if name in devices.DEVICES:
        checks = {"exports": lambda: devices.exports_work(name)}
    else:
        python = ready(PLATFORMS[name], options.folder.resolve() / name)
        checks = {
            "tests": lambda: runs(python, "pytest", "-q", "-p", "no:cacheprovider", *for_pytest),
            "models": lambda: models_travel(name, python),
        }
        if PLATFORMS[name].threads:
            checks["busy"] = lambda: runs(python, f"{__package__}.busy")
    return {check: checks[check]() for check in options.check or CHECKS if check in checks}


def main() -> int:
    parser = argparse.ArgumentParser("python -m scripts.platforms", description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=NAMES, help="just this platform; may be repeated")
    add("--check", action="append", choices=CHECKS, help="just this check; may be repeated")
    add("--folder", type=Path, default="build/platforms", help="where to install (%(default)s)")
    options, for_pytest = parser.parse_known_args()
    lines, passed = [], True
    for name in options.only or NAMES:
        print(f"\n=== {name}", flush=True)
        try:
            results = verdicts(name, options, for_pytest)
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            results = {f"setting up ({error})": False}
        words = (f"{check} {'passed' if good else 'FAILED'}" for check, good in results.items())
        lines.append(f"{name}: {', '.join(words)}")
        passed &= all(results.values())
    print("", *lines, sep="\n")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
