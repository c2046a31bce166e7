"""--linear trains the LinearSVC or LinearSVR that Python would."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import LinearSVC, LinearSVR, load

from .conftest import NAMES, SIGNS, TARGETS, X


@pytest.mark.parametrize(
    ("words", "model", "y"),
    [
        ("signs", LinearSVC(), SIGNS),
        (
            "-t 0 -c 3 --loss hinge --scale pets.csv",
            LinearSVC(C=3, loss="hinge", scale=True),
            NAMES,
        ),
        ("--loss squared -w1 4 signs", LinearSVC(class_weight={1: 4}), SIGNS),
        ("-s 3 -p 0.2 targets", LinearSVR(epsilon=0.2), TARGETS),
        ("-s 3 --loss squared targets", LinearSVR(loss="squared_epsilon_insensitive"), TARGETS),
    ],
)
def test_train_and_predict(run, words, model, y):
    result = run(f"train --linear {words} model")
    assert "optimal" in result.out and "Support vectors" not in result.out and not result.err
    assert_allclose(load("model").coef_, model.fit(X, y).coef_, atol=1e-8)
    run(f"predict {words.split()[-1]} model out")
    if y is not NAMES:
        assert_allclose(np.loadtxt("out"), model.predict(X), atol=1e-8)


@pytest.mark.parametrize("command", ["grid", "tune"])
@pytest.mark.parametrize(("words", "Model"), [("pets.csv", LinearSVC), ("-s 3 targets", LinearSVR)])
def test_the_searches_take_it(run, command, words, Model):
    run(f"{command} --linear {words} model")
    assert type(load("model")) is Model


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-t rbf", "no other -t"),
        ("--twin", "no --twin"),
        ("-s 1", "--linear goes with -s 0"),
        ("-c inf", "C must be positive and finite"),
        ("--libsvm", "cannot hold LinearSVC"),
    ],
)
def test_what_does_not_go_with_it_is_refused(run, flags, message):
    assert message in run.fails(f"train --linear {flags} signs model")
