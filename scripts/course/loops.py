"""Stop a student's endless loop, by counting turns. Unlike a timer, that ends alike everywhere."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from types import CodeType

turns_left = inf


class Endless(BaseException):
    """It is no Exception, so that a student's `except Exception` cannot swallow it."""


def count_turn() -> None:
    global turns_left
    turns_left -= 1
    if turns_left < 0:
        raise Endless


def counting(source: str, filename: str) -> CodeType:
    """The code, with a call of `count_turn` at the top of each loop."""
    tree = ast.parse(source, filename)
    for loop in [node for node in ast.walk(tree) if isinstance(node, (ast.While, ast.For))]:
        (call,) = ast.parse("count_turn()").body
        for node in ast.walk(call):
            ast.copy_location(node, loop)
        loop.body.insert(0, call)
    return compile(tree, filename, "exec")


@contextmanager
def limited(turns: int) -> Iterator[None]:
    global turns_left
    turns_left = turns
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Dividing by 0 on the way to an answer is no fault.
            yield
    finally:
        turns_left = inf
