"""The functions that a student writes, in order, and the file that leaves them blank."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from . import cases, choices
from .calls import solution

GUIDE = "docs/reading-the-source.md"


class Blank(NamedTuple):
    name: str  # In the one-file reference.
    section: str  # Of the guide.
    cases: Callable[[], cases.Cases]
    is_right: Callable[[cases.Case, Any, Any], bool] = choices.is_same  # Of what it returns.

    @property
    def reading(self) -> str:
        return f"{GUIDE}#{self.section}"


BLANKS = (
    Blank("rbf", "kernels", cases.row_pairs),
    Blank("c_svc_dual", "the-dual", cases.labelled_kernels),
    Blank("kkt_violation", "the-certificate", cases.points_with_optional_error),
    Blank("group_multipliers", "the-certificate", cases.points),
    Blank("duality_gap", "the-certificate", cases.points_with_error),
    Blank("best_step", "smo", cases.parabolas),
    Blank("move_pair", "smo", cases.downhill_pairs),
    Blank("select_working_pair", "smo", cases.groups_to_choose_in, choices.is_a_best_pair),
    Blank("second_order_partner", "smo", cases.partners_to_choose_from, choices.is_a_best_partner),
    Blank("in_play", "shrinking", cases.points_to_shrink, choices.is_a_safe_guess),
    Blank("step_on_face", "the-active-set", cases.faces, choices.is_true_of_the_step),
    Blank("twin_dual", "the-twin-svm", cases.twin_planes),
)


def definitions(source: str) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in ast.parse(source).body if type(node) is ast.FunctionDef}


def exercises() -> str:
    """The one-file reference, with only the docstring left of each blank's body."""
    lines = solution().splitlines()
    found = definitions(solution())
    numbered = sorted(enumerate(BLANKS, 1), key=lambda each: -found[each[1].name].lineno)
    for number, blank in numbered:  # From the end, so that the other line numbers stay true.
        function = found[blank.name]
        if not ast.get_docstring(function):
            raise ValueError(f"{blank.name} needs a docstring, to tell the student what to write")
        lines[function.body[0].end_lineno : function.end_lineno] = [
            f"    # Blank {number} of {len(BLANKS)}. Read {blank.reading}",
            "    raise NotImplementedError",
        ]
    return "\n".join(lines) + "\n"
