"""Shrinking only saves time, so no answer shows its faults."""

from itertools import islice

import numpy as np
import pytest

from minisvm.qp.shrinking import in_play, shrinking
from minisvm.qp.smo import smo

from ..qp.points import sloping, svm_start


@pytest.mark.parametrize(("tol", "kept"), [(0, [0, 1, 2, 4]), (0.01, [0, 1, 2, 3, 4, 5])])
def test_only_variables_pressed_hard_against_a_bound_are_shrunk_away(tol, kept):
    point = sloping([0.5, 0, 0, 0, 1, 1, 0, 1], [0, -4, 2, 2.4, -2, -2.4, 2.6, -2.6])
    assert in_play(point, tol).tolist() == kept


@pytest.mark.parametrize("steps", [70, None])
def test_shrinking_works_on_ever_fewer_variables_and_hands_back_their_values(steps):
    point, sizes = svm_start(150), []
    walk = shrinking(smo, 20, point, 1e-4)
    for part in islice(walk, steps):
        sizes.append(len(part.x))
    walk.close()
    changes = np.flatnonzero(np.diff(sizes)) + 1
    assert changes.size and np.all(changes % 20 == 0)
    assert all(sizes[k] < 0.7 * sizes[k - 1] for k in changes)
    point.grad = point.qp.gradient(point.x)
    assert point.objective() == pytest.approx(part.objective(), rel=1e-12)
