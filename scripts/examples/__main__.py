"""Run the worked examples: print their figures and save their pictures."""

from __future__ import annotations

import argparse
import os
from importlib import import_module
from pathlib import Path

NAMES = (
    "widest_margin",
    "dual_by_hand",
    "gamma",
    "inside_smo",
    "twin_svm",
    "twin_family",
    "paper_table",
    "digits",
    "small_c_file",
    "gallery",
)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m scripts.examples", description=__doc__)
    add, data = parser.add_argument, os.environ.get("MINISVM_DATA") or None
    add("pictures", nargs="?", type=Path, default="build/examples", help="default: %(default)s")
    add("--data", type=Path, default=data, help="holds sdu/ and libsvm/; default: MINISVM_DATA")
    add("--only", action="append", choices=NAMES, help="run just this one; may be repeated")
    options = parser.parse_args(arguments)
    if options.data and not options.data.is_dir():
        parser.error(f"the data folder must exist, got {options.data}")
    options.pictures.mkdir(parents=True, exist_ok=True)
    for name in options.only or NAMES:
        example = import_module(f".{name}", __package__)
        print(f"\n=== {str(example.__doc__).splitlines()[0]}", flush=True)
        example.main(options.pictures, options.data)


if __name__ == "__main__":
    main()
