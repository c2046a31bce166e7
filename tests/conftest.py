"""Settings and fixtures that all tests share."""

import gc
import os
import re
import sys
from collections import Counter
from pathlib import Path
from types import ModuleType

import pytest
from hypothesis import HealthCheck, settings

from minisvm import textbook
from scripts.single_file import single_file

from .lacking import pytest_configure, pytest_runtest_setup  # noqa: F401 (hooks)
from .two_cores import pytest_runtestloop  # noqa: F401 (hook)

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


@pytest.fixture(scope="session")
def one_file():
    """The module that `make single-file` writes."""
    module = sys.modules["minisvm_reference"] = ModuleType("minisvm_reference")
    exec(compile(single_file(), "minisvm_reference.py", "exec"), vars(module))
    return module


@pytest.fixture(scope="session", params=["package", "single file"])
def reference(request):
    return textbook if request.param == "package" else request.getfixturevalue("one_file")


def is_property(test):
    return test.nodeid.startswith("tests/test_properties.py")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not is_property(item))


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk through all the tests and modules again.


def pytest_report_teststatus(report):
    """A property that holds is shown by name, and every other test by a dot."""
    if is_property(report) and report.when == "call" and report.passed:
        name = report.nodeid.partition("::")[2]
        return "passed", f"{name} holds\n", "PASSED"


def what_is_lacking(report):
    reason = report.longrepr[2].removeprefix("Skipped: ").partition(":")[0]
    return re.sub(r"could not import '(\w+).*", r"needs \1", reason)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(map(what_is_lacking, skipped))
    if reasons:
        listed = "; ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        terminalreporter.write_line(f"Skipped: {listed}")


def pytest_sessionfinish(session):
    """With MINISVM_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MINISVM_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
