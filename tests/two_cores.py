"""A long run takes two processes: this one works from the front, and a fork of it from the back."""

import os
import pickle
import sys
import tempfile
import traceback

import pytest

MANY = 1000  # Tests. Fewer run in one process, as do any under --pdb or -x.


def pytest_runtestloop(session):
    config, items = session.config, session.items
    alone = config.option.collectonly or config.option.usepdb or config.option.maxfail
    if alone or session.testsfailed or len(items) < MANY or sys.platform != "linux":
        return None
    if len(os.sched_getaffinity(0)) < 2:
        return None
    tickets, issue = os.pipe()  # A byte for each test, so that the two meet and never overlap.
    os.write(issue, bytes(len(items)))
    os.close(issue)
    with tempfile.TemporaryFile() as file:
        child = os.fork()
        if not child:
            run_in_fork(config, items[::-1], tickets, file)
        try:
            run(items, tickets)
        finally:
            os.read(tickets, len(items))  # After Ctrl-C the fork gets no more.
            _, status = os.waitpid(child, 0)
        if status:
            pytest.exit(f"the second process of tests died, with the status {status}", 1)
        file.seek(0)
        for data in pickle.load(file):
            report = config.hook.pytest_report_from_serializable(config=config, data=data)
            config.hook.pytest_runtest_logreport(report=report)
    return True


def run(items, tickets):
    has_ticket = os.read(tickets, 1)
    for k, item in enumerate(items):
        if not has_ticket:
            return
        has_ticket = os.read(tickets, 1)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=items[k + 1] if has_ticket else None)


def run_in_fork(config, items, tickets, file):
    """Its reports go to the file, for the first process to show."""
    reports = []

    class Keeper:
        def pytest_runtest_logreport(self, report):
            reports.append(config.hook.pytest_report_to_serializable(config=config, report=report))

    status = 1
    try:
        plugins = config.pluginmanager
        plugins.unregister(name="terminalreporter")
        plugins.register(Keeper())
        capture = plugins.getplugin("capturemanager")
        capture.stop_global_capturing()  # Its files are those of the first process.
        capture.start_global_capturing()
        run(items, tickets)
        pickle.dump(reports, file)
        file.flush()
        status = 0
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(status)
