"""A malformed problem is refused with the name of the argument at fault."""

import numpy as np
import pytest

from .ways import both_ways

GOOD = {"Q": np.eye(2), "p": [1, 1], "lower": 0, "upper": 1}
BAD_PROBLEMS = [
    ({"Q": np.eye(3)}, r"Q must have shape \(2, 2\), got \(3, 3\)"),
    ({"Q": [[1, 1], [0, 1]]}, "Q must be symmetric"),
    ({"Q": [[1, 0], [0, np.nan]]}, r"Q must not hold nan.*\[1 1\]"),
    ({"Q": 1j * np.eye(2)}, "Q must .*real"),
    ({"Q": [[1, 0], [0]]}, "Q must"),
    ({"p": ["a", "b"]}, "p must"),
    ({"p": []}, "p must have at least one"),
    ({"p": [1, np.inf]}, "p must not hold inf"),
    ({"lower": [0, 0, 0]}, "lower must have shape"),
    ({"lower": np.inf}, "lower must not hold inf"),
    ({"upper": -np.inf}, "upper must not hold -inf"),
    ({"upper": [1, np.nan]}, "upper must not hold nan"),
    ({"A_eq": [1, 1]}, "given together"),
    ({"b_eq": 1}, "given together"),
    ({"A_eq": [1, 1, 1], "b_eq": 1}, "A_eq must have shape"),
    ({"A_eq": [1, 1], "b_eq": []}, "A_eq must have shape"),
    ({"A_eq": [1, 1], "b_eq": np.nan}, "b_eq must not hold nan"),
    ({"A_ub": [1, 1]}, "A_ub and b_ub must be given together"),
    ({"A_ub": [1, 1], "b_ub": -np.inf}, "b_ub must not hold -inf"),
    ({"A_ub": [1, 1, 1], "b_ub": 1}, "A_ub must have shape"),
    ({"A_ub": [1, np.inf], "b_ub": 1}, "A_ub must not hold inf"),
    ({"A_ub": [1, 1], "b_ub": np.nan}, "b_ub must not hold nan"),
    ({"A_eq": [1, 1], "b_eq": np.inf}, "b_eq must not hold inf"),
    ({"p": np.ma.array([1, 1], mask=[0, 1])}, "p must have no missing values"),
    ({"tol": -1, "A_ub": [1, 1], "b_ub": 1}, "tol must be .* got -1"),
    ({"tol": 0}, "tol must be .* got 0"),
    ({"tol": np.inf}, "tol must be .* got inf"),
]
BAD_OPTIONS = [
    ({"solver": "simplex"}, "solver must be .* got 'simplex'"),
    ({"solver": ["smo"]}, "solver must be"),
    ({"max_iter": -1}, "max_iter must be .* got -1"),
    ({"max_iter": 2.5}, "max_iter must be .* got 2.5"),
    ({"x0": [0]}, "x0 must have shape"),
    ({"x0": [0, np.nan]}, "x0 must not hold nan"),
]


@pytest.mark.filterwarnings("ignore:Creating an ndarray from ragged")  # NumPy before 1.24.
@pytest.mark.parametrize(("change", "message"), BAD_PROBLEMS + BAD_OPTIONS)
@both_ways
def test_solve_qp_names_the_fault(api, change, message):
    with pytest.raises(ValueError, match=message):
        api.solve_qp(**{**GOOD, **change})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        *BAD_PROBLEMS[:3],
        *BAD_PROBLEMS[-3:],
        ({"x": [0]}, "x must have shape"),
        ({"x": [0, np.nan]}, "x must not hold"),
    ],
)
@both_ways
def test_certify_names_the_fault(api, change, message):
    with pytest.raises(ValueError, match=message):
        api.certify(**{**GOOD, "x": [0, 0], **change})
