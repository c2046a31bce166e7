"""The tests that need what a platform lacks, by a part of their names. Linux skips none."""

import subprocess
import sys

import pytest

DEVICES = ("output_to_the_screen", "appended_to_a_file", "a_named_pipe")
LACKING = {
    "win32": {
        "/dev/stdout or named pipes": DEVICES,
        "file modes or symbolic links": ("keeps_its_mode_and_the_links",),
    },
    "emscripten": {
        "/dev/stdout or named pipes": DEVICES,
        "threads": (
            "the_same_helpers",
            "with_openmp",
            "overlapping_jobs",
            "an_executor_gives",
            "ctrl_c_stops_a_long_fit",
        ),
        "processes": (
            "a_child_forked",
            "worker_processes",
            "grid_prints_every_score",
            "jobs_give_the_same",
            "process_pool",
        ),
    },
}.get(sys.platform, {})


def pytest_runtest_setup(item):
    for feature, names in LACKING.items():
        if any(name in item.name for name in names):
            pytest.skip(f"this platform has no {feature}")


def pytest_configure():
    if "processes" in LACKING:
        subprocess.run = lambda *_, **__: pytest.skip("this platform has no processes")
