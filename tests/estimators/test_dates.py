"""Dates and durations mean the same to a model in whichever unit they are counted."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minisvm import SVC, SVR, LinearSVR, TwinSVR

from .common import output

DAYS = np.arange(30)[:, None]
DATES = np.datetime64("2020-01-01") + DAYS


@pytest.mark.parametrize("model", [SVR(), SVC(), LinearSVR(scale=True), TwinSVR()], ids=repr)
@pytest.mark.parametrize(("kind", "X"), [("M8", DATES), ("m8", DAYS.astype("m8[D]"))])
def test_the_unit_of_time_does_not_matter(model, kind, X):
    y = DAYS[:, 0] > 14 if model.task == "classifier" else DAYS[:, 0]
    model = model.clone().fit(X.astype(f"{kind}[us]"), y)
    expected = output(model, X.astype(f"{kind}[us]"))
    assert np.ptp(expected) > 1
    for unit in ("ns", "s", "D", "12h"):
        assert_allclose(output(model, X.astype(f"{kind}[{unit}]")), expected, atol=1e-9)


def test_months_are_dates_too():
    months = np.datetime64("2020-01") + DAYS
    for trained, asked in [(months, months.astype("M8[s]")), (months.astype("M8[s]"), months)]:
        model = SVR().fit(trained, DAYS[:, 0])
        assert_allclose(model.predict(asked), model.predict(trained))


def test_durations_are_no_dates():
    with pytest.raises(ValueError, match=r"X must hold datetime64.*as in training"):
        SVR().fit(DATES, DAYS[:, 0]).predict(DAYS.astype("m8[D]"))


@pytest.mark.parametrize("unit", ["ns", "s"])
def test_nor_does_it_matter_in_a_frame(unit):
    frame = pytest.importorskip("pandas").DataFrame
    trained, asked = (frame({"day": DATES[:, 0].astype(f"M8[{u}]")}) for u in ("us", unit))
    model = SVR(kernel="linear", scale=True, C=100).fit(trained, DAYS[:, 0])
    assert_allclose(model.predict(asked), DAYS[:, 0], atol=0.2)
