"""Printing a model as plain Python."""

from __future__ import annotations

import ast
import re
from typing import Any

import numpy as np

from .about import MEANINGS, Subject, decision_meaning, input_lines, title
from .program import comment_of, indented, names_in, program_for, table_lines
from .raw_cells import cell_reader
from .tables import with_loops

MATH = {"exp", "isfinite", "isnan", "nan", "tanh"}
ZEROS = "def zeros(count):\n    return [0.0] * count"
INPUTS = '''\
def inputs(row):
    """The row as a list of floats."""
    if hasattr(row, "keys"):
        {from_dict}
    x = [float(value) for value in row]
    {check_width}
    return x


def checked(value):
    if isnan(value):
        raise ValueError("the row holds a number that is not finite, or the kernel overflows on it")
    return value'''
NO_NAMES = 'raise ValueError("this model has no column names, so a row must be a list of numbers")'
PAD = "x += zeros(INPUTS - len(x))  # An absent feature is 0."
REFUSE = """if len(x) != INPUTS:
        raise ValueError("a row must have %d numbers, got %d" % (INPUTS, len(x)))"""
PREDICT = '''\
def predict(row):
    """Returns {meaning}."""
    return {result}'''
FILLS = '''\
def {function}(row):
    """{meaning}."""
    values = zeros({count})
    {inner}(inputs(row), values)
    return {result}'''


def python_source(subject: Subject) -> str:
    fitted = subject.fitted
    program = program_for(with_loops(subject.values, in_fours=False))
    reader = cell_reader(fitted)
    about = [title(subject), "", *input_lines(fitted, "row")]
    if reader:
        about += ["A row may instead be a dict of raw cells, with the keys in CELLS."]
    used = MATH & {"isnan"}.union(*map(names_in, program.functions))
    heading = [f"# {line}".rstrip() for line in about]
    constants = [line for item in program.constants.items() for line in constant(*item)]
    if fitted.classes is not None:
        labels = (f"{label(value)}," for value in fitted.classes.tolist())
        constants = ["LABELS = [", *indented(labels), "]", *constants]
    parts = [
        "\n".join([*heading, "", f"from math import {', '.join(sorted(used))}"]),
        *interface(subject),
        INPUTS.format(
            from_dict="row = encode(row)" if reader else NO_NAMES,
            check_width=PAD if fitted.any_width else REFUSE,
        ),
        ZEROS,
        *map(function, program.functions),
        *reader,
        "\n".join(constants),
    ]
    return "\n\n\n".join(parts) + "\n"


def interface(subject: Subject) -> list[str]:
    values, each = subject.values, "[checked(value) for value in values]"
    number = "checked(answer(inputs(row)))"
    result = number if values["ANSWER"] in MEANINGS else f"LABELS[int({number})]"
    functions = [
        PREDICT.format(meaning=MEANINGS.get(values["ANSWER"], "one of LABELS"), result=result),
        FILLS.format(
            function="decision_function",
            meaning=f"The decision: {decision_meaning(values)}",
            count="DECISIONS",
            inner="decide",
            result=each if values["DECISIONS"] > 1 else "checked(values[0])",
        ),
    ]
    if values["HAS_PROBABILITIES"]:
        functions.append(
            FILLS.format(
                function="predict_proba",
                meaning="The probability of each of LABELS",
                count="CLASSES",
                inner="probabilities",
                result=each,
            )
        )
    return functions


def label(value: Any) -> str:
    """A label of any other type, such as a date, becomes its text."""
    value = value.item() if isinstance(value, np.generic) else value
    return repr(value if type(value) in (bool, int, float, str, bytes) else str(value))


def constant(name: str, value: Any) -> list[str]:
    if not isinstance(value, np.ndarray):
        return [f"{name} = {value!r}"]
    return [f"{name} = (", *table_lines(value, lambda number: repr(number.item()), "[]"), ")"]


def function(node: ast.FunctionDef) -> str:
    comment = comment_of(node.body[0])
    lines = [f'"""{comment}"""'] if comment else []
    for statement in node.body[bool(comment) :]:
        lines += ast.unparse(statement).splitlines()
    heading = f"def {node.name}({', '.join(each.arg for each in node.args.args)}):"
    source = "\n".join([heading, *indented(lines)])
    return re.sub(r"""(?m)^( +)(?!""\")(['"])(.*)\2$""", r"\1# \3", source)  # The bare strings.
