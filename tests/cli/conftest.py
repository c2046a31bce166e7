"""Running the command line in an empty folder that holds a few small data files."""

import shlex
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from minisvm.cli import main

y = np.arange(45) % 3
X = (np.random.RandomState(0).randn(45, 3) + 2 * np.eye(3)[y]).round(3) * [1, 1, 64]
NAMES = np.array(["ant", "honey bee", "猫"])[y]
SIGNS = np.where(y == 0, 1, -1)
TARGETS = X[:, 0] - X[:, 1] / 2


def write(name, lines):
    Path(name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def libsvm_lines(labels, rows):
    return (
        f"{label} " + " ".join(f"{j}:{value}" for j, value in enumerate(row, 1))
        for label, row in zip(labels, rows.tolist())
    )


class Result(NamedTuple):
    out: str
    err: str


class Shell:
    def __init__(self, capfd):
        self.capfd = capfd

    def __call__(self, command, status=0):
        found = main(shlex.split(command))
        result = Result(*self.capfd.readouterr())
        assert found == status, result.err
        return result

    def fails(self, command):
        """The one line that a mistake gets. No file may have changed."""
        before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        out, err = self(command, 1)
        assert not out and err.startswith("minisvm: ") and err.count("\n") == 1
        assert before == {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
        return err


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    write("signs", libsvm_lines([f"{sign:+}" for sign in SIGNS], X))
    write("targets", libsvm_lines(TARGETS, X))
    write("pets.csv", ["a,b,c,kind", *(f"{a},{b},{c},{k}" for (a, b, c), k in zip(X, NAMES))])
    return Shell(capfd)
