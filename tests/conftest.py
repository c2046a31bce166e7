"""Settings and fixtures that all tests share."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from .lacking import pytest_configure, pytest_runtest_setup  # noqa: F401 (hooks)

# HYPOTHESIS_PROFILE=search looks longer, at random; make each failure that it finds an @example.
relaxed = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=40, **relaxed)
settings.register_profile("search", max_examples=1000, **relaxed)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    if not os.environ.get("MINISVM_DATA"):
        pytest.skip("needs the data folder: set MINISVM_DATA")
    return Path(os.environ["MINISVM_DATA"])


def pytest_sessionfinish(session):
    """With MINISVM_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MINISVM_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
