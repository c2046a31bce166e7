"""Judge each blank alone, with the reference standing in for all the others."""

from __future__ import annotations

import ast
import traceback
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .blanks import BLANKS, Blank, definitions
from .calls import Outcome, agree, outcome, reference, solution
from .cases import Case, State
from .choices import is_same
from .loops import Endless, limited

MOST_TURNS = 5_000  # Of loops, in one call on at most six variables.
MISHAPS = (Exception, Endless, SystemExit)


class Fault(NamedTuple):
    verdict: str  # "blank" or "wrong".
    details: list[str]


@cache
def solved(name: str) -> CodeType:
    """The reference's definition of a blank, to be run in the student's module."""
    tree = ast.Module([solved_definitions()[name]], type_ignores=[])
    return compile(tree, "<reference>", "exec")


@cache
def solved_definitions() -> dict[str, ast.FunctionDef]:
    return definitions(solution())


def judge_blank(module: ModuleType, blank: Blank) -> Fault | None:
    """The first case that it fails, which is the smallest."""
    names = vars(module)
    own = names.copy()
    for other in BLANKS:
        if other is not blank:
            exec(solved(other.name), names)
    try:
        return next(filter(None, (judge_case(module, blank, case) for case in blank.cases())), None)
    finally:
        names.update(own)


def judge_case(module: ModuleType, blank: Blank, case: Case) -> Fault | None:
    expected = outcome(reference(), blank.name, case)
    try:
        with limited(MOST_TURNS):
            got = outcome(module, blank.name, case)
    except NotImplementedError:
        return Fault("blank", [])
    except MISHAPS as error:
        wrong = list(expected)
        came = [f"  {mishap(error, module.__file__)}"]
    else:
        wrong = differences(blank, case, expected, got)
        if not wrong:
            return None
        came = listed({key: got[key] for key in wrong} if got.keys() == expected.keys() else got)
    wanted = listed({key: expected[key] for key in wrong})
    heading = "Expected:" if blank.is_right is is_same else "Expected this, or another as good:"
    return Fault("wrong", ["Given:", *listed(case), heading, *wanted, "Got:", *came])


def differences(blank: Blank, case: Case, expected: Outcome, got: Outcome) -> list[str]:
    if got.keys() != expected.keys():
        return list(expected)

    def is_right(key: str) -> bool:
        if key == "returns":
            return blank.is_right(case, expected[key], got[key])
        return agree(expected[key], got[key])

    return [key for key in expected if not is_right(key)]


def mishap(error: BaseException, filename: str) -> str:
    """What went wrong, and the last line of the student's file that ran."""
    what = f"{type(error).__name__}: {error}"
    if isinstance(error, Endless):
        what = "a loop that does not end"
    own = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == filename]
    if not own:
        return what
    return f"{what}, at line {own[-1].lineno} of {Path(filename).name}: {own[-1].line}"


def listed(values: dict[str, Any]) -> list[str]:
    """A line for each value, and for each part of a point."""
    lines = []
    for name, value in values.items():
        if isinstance(value, State):
            lines += listed(value._asdict())
        else:
            lines.append(f"  {name:11} {shown(value)}")
    return lines


def shown(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"array({shown(value.tolist())})"
    if isinstance(value, (list, tuple)):
        items = ", ".join(map(shown, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return f"{value + 0:.9g}" if isinstance(value, float) else str(value)
