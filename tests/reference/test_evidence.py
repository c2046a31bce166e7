"""The figures and the rays by which a general QP is judged, on problems worked by hand."""

import numpy as np
import pytest
from pytest import approx

from minisvm.qp import solve_qp
from minisvm.qp.certificate import Certificate, Status
from minisvm.qp.evidence import greatest_residual, proves_infeasible, proves_unbounded
from minisvm.qp.general import equilibrated, moved
from minisvm.qp.program import Answer, checked_program

from ..qp.general import plant


def program(Q=((0, 0), (0, 0)), p=(0, 0), lower=None, upper=None, A=None, b=None, G=None, h=None):
    return checked_program(Q, p, lower, upper, A, b, G, h)


def test_the_greatest_residual_of_an_optimum_is_0_and_then_follows_the_gap():
    qp, x, *_ = plant(3, 12, 2, 4)
    result = solve_qp(**qp._asdict())
    y = np.append(result.multipliers, result.inequality_multipliers)
    answer = Answer(x, y, result.bound_multipliers, Certificate(Status.OPTIMAL, 0, 0, 0, 0))
    assert answer.on_bounds.min() < 0 < answer.on_bounds.max()
    assert greatest_residual(checked_program(*qp), answer) < 1e-9
    for shift in (1e-3, -1e-3):
        shifted = answer._replace(y=y + shift)
        gap = abs(shift * (qp.b_eq.sum() + qp.b_ub.sum()))
        assert greatest_residual(checked_program(*qp), shifted) == approx(gap, rel=1e-5)


@pytest.mark.parametrize("length", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    ("constraints", "y", "proves"),
    [
        ({"G": [[1, 1], [-1, -1]], "h": [1, -1.1]}, [1, 1], True),
        ({"G": [[1, 1], [-1, -1]], "h": [1, -1.1]}, [1, 1 + 1e-6], True),
        ({"G": [[1, 1], [-1, -1]], "h": [1, -1 - 1e-13]}, [1, 1], False),
        ({"G": [[1, 1], [-1, -1]], "h": [1, 1]}, [-1, -1], False),
        ({"G": [[1, 1], [-1, -1 - 1e-9]], "h": [1, -1.1]}, [1, 1], False),
        ({"A": [[1, 1], [1, 1]], "b": [1, 2]}, [1, -1], True),
        ({"G": [1, -1], "h": -3.1, "lower": -1, "upper": 2}, [1], True),
        ({"G": [1, -1], "h": -2.9, "lower": -1, "upper": 2}, [1], False),
        ({"G": [1, -1], "h": -3 - 1e-13, "lower": -1, "upper": 2}, [1], False),
        ({"G": [1, 1], "h": -1e-13, "lower": [-1, 1]}, [1], False),
        ({"G": [1, -1], "h": -9, "lower": -1}, [1], False),
    ],
)
def test_rows_prove_infeasibility_only_if_they_contradict_beyond_rounding(
    constraints, y, proves, length
):
    assert proves_infeasible(program(**constraints), length * np.array(y, float)) == proves


@pytest.mark.parametrize("length", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    ("change", "d", "proves"),
    [
        ({}, [1, 1], True),
        ({}, [1, 1 + 1e-6], True),
        ({}, [-1, -1], False),
        ({"p": [-1e-20, 0]}, [1, 1], True),
        ({"p": [1e6, -1e6 - 1e-7]}, [1, 1], False),
        ({"p": [-1e6, 1e6 - 1e-7]}, [1, 1], False),
        ({"p": [-1e6, 1e6 + 1e-7]}, [-1, -1], False),
        ({"p": [1, 0]}, [-1, -1], True),
        ({"Q": [[1, -1], [-1, 1 + 1e-9]]}, [1, 1], False),
        ({"upper": [9, np.inf]}, [1, 1], False),
        ({"lower": 0}, [1, 1], True),
        ({"G": [1, -2], "h": 0}, [1, 1], True),
        ({"G": [1, -1 + 1e-9], "h": 0}, [1, 1], False),
        ({"A": [1, -2], "b": 0}, [1, 1], False),
    ],
)
def test_a_direction_proves_unboundedness_only_if_it_is_open_flat_and_downhill(
    change, d, proves, length
):
    problem = program(**{"Q": [[1, -1], [-1, 1]], "p": [-1, 0], **change})
    assert proves_unbounded(problem, length * np.array(d, float)) == proves


@pytest.mark.parametrize("traits", [["units"], ["units", "linear"], ["units", "redundant"]])
@pytest.mark.parametrize("seed", range(3))
def test_in_its_new_units_a_program_is_the_same_and_its_entries_are_about_1(seed, traits):
    qp, x, *_ = plant(seed, 8, 2, 6, traits)
    given = checked_program(*qp)
    scaled, x_unit, y_unit = equilibrated(given)
    y, sizes = np.cos(np.arange(len(y_unit))), np.abs(scaled.B)
    cost = given.objective(x) / scaled.objective(x / x_unit)
    pull = cost * (y / y_unit) @ scaled.B
    assert pull == approx(y @ given.B * x_unit, rel=1e-12, abs=0)
    assert np.log2(cost) == approx(round(np.log2(cost)), abs=1e-12)
    assert np.abs(np.log2(sizes.max(axis=1)[sizes.any(axis=1)])).max() < 2
    assert abs(np.log2(max(np.abs(scaled.Q).max(axis=0).mean(), np.abs(scaled.p).max()))) <= 0.5
    if "linear" in traits:
        assert np.abs(np.log2(sizes.max(axis=0))).max() < 2


@pytest.mark.parametrize("sign", [1, -1])
def test_a_crumb_in_a_direction_does_not_spoil_the_ray(sign):
    problem = program(Q=[[0, 0], [0, 1]], p=[-sign, 0])
    assert proves_unbounded(problem, sign * np.array([1, 1e-14]))


def test_a_round_lands_exactly_on_the_bounds_that_its_step_reaches():
    x, bound = np.array([0.2, -0.2]), np.array([0.9, -0.9])
    assert (np.abs(x + (bound - x)) < 0.9).all()
    assert moved(x, bound - x, np.full(2, -0.9), np.full(2, 0.9)).tolist() == [0.9, -0.9]
