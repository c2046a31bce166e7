"""Printing a model as plain Python.

A dict of a table's cells is read by the source of `formats/cells.py`, without the parts that the
model's columns do not need.
"""

import ast
import re
from typing import Any

import numpy as np

from ..estimators.fitted import Fitted
from ..formats.columns import feature_names
from ..formats.encoding import NUMBER, rule_of
from . import program
from .program import MEANINGS, Subject, indented, names_in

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
INTERFACE = '''\
def predict(row):
    """Returns {returns}."""
    return {answer}


def decision_function(row):
    """The decision: {meaning}."""
    values = zeros(DECISIONS)
    decide(inputs(row), values)
    return {decision}'''
PREDICT_PROBA = '''\
def predict_proba(row):
    """The probability of each of LABELS."""
    values = zeros(CLASSES)
    probabilities(inputs(row), values)
    return [checked(value) for value in values]'''
ENCODE = '''\
def encode(cells):
    """The inputs, from a dict of cells. None is an empty cell, and other keys are ignored."""
    row = []
    for key, rule in CELLS:
        if key not in cells:
            raise ValueError("the row has no cell for the column %r" % key)
        cell = cells[key]
        if not isinstance(cell, str):  # Python writes its own numbers with a dot.
            rule = dict(rule, decimal=".", thousands=False)
        try:
            row += encode_cell("" if cell is None else str(cell), rule)
        except ValueError as error:
            raise ValueError("column %r: %r %s" % (key, cell, error)) from None
    return row'''
READERS = {"number": "read_number", "date": "days", "category": "read_category"}


def python_source(subject: Subject) -> str:
    fitted = subject.fitted
    functions, values = program.program_for(subject.values, in_fours=False)
    reader = cell_reader(fitted)
    about = subject.description("row")
    if reader:
        about += ["A row may instead be a dict of raw cells, with the keys in CELLS."]
    used = MATH & {"isnan"}.union(*map(names_in, functions))
    heading = [f"# {line}".rstrip() for line in about]
    constants = [line for item in values.items() for line in constant(*item)]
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
        *map(function, functions),
        *reader,
        "\n".join(constants),
    ]
    return "\n\n\n".join(parts) + "\n"


def interface(subject: Subject) -> list[str]:
    values = subject.values
    number, each = "checked(answer(inputs(row)))", "[checked(value) for value in values]"
    functions = INTERFACE.format(
        returns=MEANINGS.get(values["ANSWER"], "one of LABELS"),
        answer=number if values["ANSWER"] in MEANINGS else f"LABELS[int({number})]",
        meaning=subject.decision_meaning(),
        decision=each if values["DECISIONS"] > 1 else "checked(values[0])",
    )
    return [functions, PREDICT_PROBA] if values["HAS_PROBABILITIES"] else [functions]


def label(value: Any) -> str:
    """A label of any other type, such as a date, becomes its text."""
    value = value.item() if isinstance(value, np.generic) else value
    return repr(value if type(value) in (bool, int, float, str, bytes) else str(value))


def constant(name: str, value: Any) -> list[str]:
    if not isinstance(value, np.ndarray):
        return [f"{name} = {value!r}"]
    return [f"{name} = (", *program.table_lines(value, lambda each: repr(each.item()), "[]"), ")"]


def function(node: ast.FunctionDef) -> str:
    comment = program.comment_of(node.body[0])
    lines = [f'"""{comment}"""'] if comment else []
    for statement in node.body[bool(comment) :]:
        lines += ast.unparse(statement).splitlines()
    heading = f"def {node.name}({', '.join(each.arg for each in node.args.args)}):"
    source = "\n".join([heading, *indented(lines)])
    return re.sub(r"""(?m)^( +)(?!""\")(['"])(.*)\2$""", r"\1# \3", source)  # The bare strings.


def cell_reader(fitted: Fitted) -> list[str]:
    """The source of `encode` and of all that it needs; nothing if the model knows no table."""
    layout = fitted.layout or {}
    keys: list[Any] = feature_names(layout) or list(fitted.feature_names)
    if not keys or len(set(keys)) < len(keys):
        keys = layout.get("features", [])
    if not keys:
        return []
    columns = layout.get("encoding") or [NUMBER] * len(keys)
    unused = set(READERS.values()) - {READERS[column["kind"]] for column in columns}
    cells = indented(f"{(key, rule_of(column, layout))!r}," for key, column in zip(keys, columns))
    return [ENCODE, *parser_source(unused), "\n".join(["CELLS = [", *cells, "]"])]


def parser_source(unused: set[str]) -> list[str]:
    """`encode_cell` and what it uses."""
    nodes = {defined_by(n): n for n in ast.parse(program.source_of("formats/cells.py")).body[1:]}
    usable, needed = set(nodes) - unused, {"encode_cell"}
    while more := usable.intersection(n for each in needed for n in names_in(nodes[each])) - needed:
        needed |= more
    used = (node for name, node in nodes.items() if name in needed)
    return [function(n) if isinstance(n, ast.FunctionDef) else ast.unparse(n) for n in used]


def defined_by(node: Any) -> str:
    if isinstance(node, ast.FunctionDef):
        return node.name
    return ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.names[0].name
