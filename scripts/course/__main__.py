"""Write the course's exercises, or grade them."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from types import ModuleType

import numpy as np

from . import finale
from .blanks import BLANKS, definitions, exercises
from .calls import load, reference
from .grader import MISHAPS, judge_blank, mishap
from .loops import limited

MOST_TURNS = 2_000_000  # Of loops, in the finale: room for a kernel in plain Python.


def write(path: Path) -> bool:
    if path.exists():
        print(f"{path} is already there, and is left as it is. Delete it to start again.")
        return True
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(exercises(), encoding="utf-8")
    print(f"Wrote {path}, with {len(BLANKS)} blanks. `make grade` says where to begin.")
    return True


def grade(path: Path) -> bool:
    if not path.is_file():
        print(f"There is no {path}. `make exercises` writes it.")
        return False
    try:
        source = path.read_text(encoding="utf-8-sig")
        with limited(MOST_TURNS):
            module = load(source, "my_svm", str(path))
    except MISHAPS as error:
        print(f"{path} does not load: {mishap(error, str(path))}")
        return False

    faults = {blank: judge_blank(module, blank) for blank in BLANKS}
    for number, (blank, fault) in enumerate(faults.items(), 1):
        print(f"{number:2}. {blank.name:22}{fault.verdict if fault else 'right'}")
    first = next((blank for blank in BLANKS if faults[blank]), None)
    if first is None:
        return celebrate(module)
    definition = definitions(source).get(first.name)
    print(f"\nNext: {first.name}, in {path}" + (f":{definition.lineno}" if definition else ""))
    print(*faults[first].details, f"Read {first.reading}", sep="\n")
    return False


def celebrate(module: ModuleType) -> bool:
    """The student's certificate is the student's code too, so the reference checks each model."""
    X, y = finale.rows()
    print(f"\nEvery blank is right. Your code now trains on {len(X)} rows:")
    try:
        with limited(MOST_TURNS):
            models = finale.trained(module, X, y)
    except MISHAPS as error:
        print(f"It fails there, with {mishap(error, module.__file__)}")
        return False
    for name, expected in finale.trained(reference(), X, y).items():
        f = models[name]
        print(f"{name}\n  {f.certificate}")
        if not (f.certificate.optimal and np.allclose(f(X), expected(X), atol=0.02)):
            print(f"That is not the reference's answer:\n  {expected.certificate}")
            return False
    print(f"\n{finale.picture(models['SVM by SMO'], X, y)}")
    return True


def main(arguments: list[str] | None = None) -> int:
    commands = {"exercises": write, "grade": grade}
    parser = argparse.ArgumentParser("python -m scripts.course", description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("file", nargs="?", type=Path, default="build/exercises/my_svm.py")
    options = parser.parse_args(arguments)
    return 0 if commands[options.command](options.file) else 1


if __name__ == "__main__":
    sys.exit(main())
