"""A long exact fit says how it is getting on, and what would be quicker."""

import itertools

import numpy as np
import pytest

from minisvm import SVC
from minisvm.cli import main
from minisvm.estimators import solving

from .common import sample

X, y = sample(n=10_000, d=6)


@pytest.fixture
def slow_clock(monkeypatch):
    """Each step seems to take ten seconds."""
    monkeypatch.setattr(solving, "monotonic", itertools.count(0, 10).__next__)


def test_a_long_fit_names_max_basis_once_and_then_reports_its_steps(slow_clock, caplog):
    steps = []
    SVC().fit(X, y, callback=steps.append)
    advice, *lines = caplog.messages
    assert "10,000 rows" in advice and "max_basis=500" in advice
    assert len(lines) == len(steps[1::3]) > 1
    assert f"20 s, step 2: objective {steps[1].objective:.7g}, KKT violation" in lines[0]


def test_a_quick_fit_says_nothing(caplog, monkeypatch):
    monkeypatch.setattr(solving, "monotonic", itertools.count(0, 0.01).__next__)
    SVC().fit(X, y)
    assert not caplog.messages


@pytest.mark.parametrize("settings", [{"max_basis": 10}, {"kernel": "linear"}])
def test_a_fit_that_max_basis_cannot_help_says_nothing(slow_clock, caplog, settings):
    SVC(**settings).fit(X, y)
    assert not caplog.messages


@pytest.mark.parametrize("flags", [[], ["-q"]])
def test_the_command_line_passes_it_on_unless_quiet(slow_clock, caplog, tmp_path, flags):
    np.savetxt(tmp_path / "data.csv", np.c_[X, y], delimiter=",")
    assert main(["train", *flags, str(tmp_path / "data.csv"), str(tmp_path / "model")]) == 0
    assert ("--max-basis 500" in caplog.text) == (not flags)
