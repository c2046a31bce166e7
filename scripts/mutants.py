"""Plant small faults in the reference, one at a time, and count those that the tests catch.

The tests run once on a copy of the project, to learn which of them call each function. Each mutant
then gets a forked process, in which its function has the faulty code, and meets those tests, the
quickest first, until one fails or runs out of time.
"""

from __future__ import annotations

import argparse
import ast
import copy
import gc
import multiprocessing.connection
import os
import random
import resource
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import pytest
from hypothesis import Phase, settings

REFERENCE = ["textbook.py", "kernels.py", "formulations/*.py", "qp/*.py"]
TESTS = ["tests/test_properties.py", "tests/reference", "tests/qp"]
# The engine would only repeat these tests, and no fault is planted in the single file.
CHOICE = "not engine and not single"

PAIRS = "Add Sub, Mult Div, And Or, BitAnd BitOr, Eq NotEq, Is IsNot, min max, argmin argmax"
PAIRS += ", minimum maximum, any all, lower upper, zeros ones, Break Continue"
SWAPS = {a: [b] for pair in PAIRS.split(",") for a, b in (pair.split(), pair.split()[::-1])}
SWAPS |= {"Lt": ["LtE", "GtE"], "LtE": ["Lt", "Gt"], "Gt": ["GtE", "LtE"], "GtE": ["Gt", "Lt"]}
SWAPS |= {"FloorDiv": ["Mult"], "Pow": ["Mult"], "Mod": ["FloorDiv"]}

# By exit code. Python itself exits with 1, so an error in this script cannot pass for a catch.
FAILED, SURVIVED = 10, 11
VERDICTS = {FAILED: "failed", -signal.SIGPROF: "timed out", SURVIVED: "survived"}
MAX_BYTES = 6 << 30  # A fault that allocates without end must fail a test, not the machine.


class Mutant(NamedTuple):
    name: str  # file:line:number
    function: tuple[str, int, str]  # As `place` gives it.
    source: bytes  # Of the whole file.
    diff: str


def variants(node: ast.AST) -> Iterator[ast.AST]:
    """Each way to get this one node wrong."""

    def changed(**fields: Any) -> ast.AST:
        other = copy.copy(node)
        vars(other).update(fields)
        return other

    def swapped(kind: ast.AST) -> list[ast.AST]:
        return [getattr(ast, name)() for name in SWAPS.get(type(kind).__name__, [])]

    yield from swapped(node)
    if isinstance(node, (ast.BinOp, ast.BoolOp, ast.AugAssign)):
        yield from (changed(op=op) for op in swapped(node.op))
    elif isinstance(node, ast.Compare):
        for k, old in enumerate(node.ops):
            yield from (changed(ops=[*node.ops[:k], op, *node.ops[k + 1 :]]) for op in swapped(old))
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, (int, float)):
        yield changed(value=not node.value if isinstance(node.value, bool) else node.value + 1)
    elif isinstance(node, ast.Attribute):
        yield from (changed(attr=name) for name in SWAPS.get(node.attr, []))
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield from (changed(id=name) for name in SWAPS.get(node.id, []))
    elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("abs", "np.abs", "np.sqrt"):
        yield node.args[0]
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith((".copy", ".clip")):
        yield node.func.value
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    is_store = isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name)
    if is_call or is_store or isinstance(node, (ast.AugAssign, ast.Raise)):
        yield ast.Pass()


def nodes(node: ast.AST) -> Iterator[ast.AST]:
    """A node and all within it, but for the insides of messages and types."""
    yield node
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            if child not in (getattr(node, "annotation", None), getattr(node, "returns", None)):
                yield from nodes(child)


def mutants_of(path: Path) -> Iterator[Mutant]:
    source, count = path.read_bytes(), Counter()
    lines, tree = source.splitlines(keepends=True), ast.parse(source)
    members = [m for top in tree.body for m in (top.body if type(top) is ast.ClassDef else [top])]
    for function in (member for member in members if isinstance(member, ast.FunctionDef)):
        start = min(part.lineno for part in [function, *function.decorator_list])
        for node in (n for part in function.body for n in nodes(part) if hasattr(n, "lineno")):
            above, below = lines[: node.lineno - 1], lines[node.end_lineno :]
            old = lines[node.lineno - 1 : node.end_lineno]
            for variant in variants(node):
                text = ast.unparse(variant)
                if isinstance(variant, (ast.BinOp, ast.BoolOp, ast.Compare)):
                    text = f"({text})"
                new = old[0][: node.col_offset] + text.encode() + old[-1][node.end_col_offset :]
                count[node.lineno] += 1
                yield Mutant(
                    f"{path.parent.name}/{path.name}:{node.lineno}:{count[node.lineno]}",
                    (str(path), start, function.name),
                    b"".join([*above, new, *below]),
                    b"".join([*(b"-" + line for line in old), b"+", new]).decode(),
                )


def place(code: CodeType) -> tuple[str, int, str]:
    return code.co_filename, code.co_firstlineno, code.co_name


def codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


class Trial:
    """A pytest plugin that takes over the running of the tests."""

    def __init__(self, mutants: list[Mutant], jobs: int, slowest: float) -> None:
        self.jobs, self.slowest = jobs, slowest
        self.mutants, self.verdicts = mutants, {}
        self.callers, self.seconds, self.planted = defaultdict(list), {}, None

    def pytest_collection(self) -> None:
        # Any failing example will do, so spend no time on making it small.
        phases = [Phase.explicit, Phase.generate]
        settings.register_profile("mutants", settings(), phases=phases, report_multiple_bugs=False)
        settings.load_profile("mutants")

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo) -> None:
        if call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            if self.planted:
                say(f"{self.planted.name} failed {item.nodeid}\n")
                os._exit(FAILED)
            say(f"{item.nodeid} fails with no fault planted\n")
            os._exit(1)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed or not session.items:
            sys.exit("the tests could not be collected")
        for test in session.items:
            self.watch(test)
        gc.unfreeze()  # Frozen objects are not listed.
        self.functions = {place(f.__code__): f for f in gc.get_objects() if type(f) is FunctionType}
        gc.freeze()  # Or each fork's first collection would copy all of the memory.
        self.check_control()
        waiting, running = self.mutants[::-1], {}
        while waiting or running:
            while waiting and len(running) < self.jobs:
                fork = multiprocessing.get_context("fork").Process
                process = fork(target=self.try_out, args=(waiting[-1],))
                process.start()
                running[process.sentinel] = process, waiting.pop()
            for sentinel in multiprocessing.connection.wait(running):
                self.record(*running.pop(sentinel))
        return True

    def check_control(self) -> None:
        """A test that fails when it is run a second time would seem to catch every mutant."""

        def run_again() -> None:
            for test in {test: None for tests in self.callers.values() for test in tests}:
                test.ihook.pytest_runtest_protocol(item=test, nextitem=None)

        control = multiprocessing.get_context("fork").Process(target=run_again)
        control.start()
        control.join()
        if control.exitcode:
            sys.exit("a test fails when it is run again, with no fault planted")

    def watch(self, test: pytest.Item) -> None:
        """Run a test on the sound code, and note its time and the functions that it calls."""
        called, start = set(), time.process_time()
        sys.settrace(lambda frame, *_: called.add(place(frame.f_code)))
        test.ihook.pytest_runtest_protocol(item=test, nextitem=None)
        sys.settrace(None)
        self.seconds[test] = time.process_time() - start
        for function in called if self.seconds[test] <= self.slowest else ():
            self.callers[function].append(test)

    def try_out(self, mutant: Mutant) -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES, MAX_BYTES))
        module = compile(mutant.source, mutant.function[0], "exec")
        faulty = next(code for code in codes(module) if place(code) == mutant.function)
        self.functions[mutant.function].__code__, self.planted = faulty, mutant
        for test in sorted(self.callers[mutant.function], key=self.seconds.get):
            # The processor's time, so that a busy machine cannot pass for a fault.
            signal.setitimer(signal.ITIMER_PROF, 3 + 10 * self.seconds[test])
            test.ihook.pytest_runtest_protocol(item=test, nextitem=None)
        os._exit(SURVIVED)

    def record(self, process: multiprocessing.Process, mutant: Mutant) -> None:
        process.join()
        if process.exitcode not in VERDICTS:
            sys.exit(f"{mutant.name} could not be tried: exit code {process.exitcode}")
        self.verdicts[mutant.name] = verdict = VERDICTS[process.exitcode]
        if verdict != "failed":
            say(f"{mutant.name} {verdict}\n{mutant.diff}")


def say(text: str) -> None:
    """Past pytest's capture, and in one piece, as several processes write."""
    os.write(1, text.encode())


def print_scores(verdicts: dict[str, str]) -> None:
    rows = defaultdict(Counter)
    for name, verdict in sorted(verdicts.items()):
        rows[name.split(":")[0]][verdict] += 1
    rows["all"] = Counter(verdicts.values())
    print(f"\n{'':32}", *(f"{kind:>9}" for kind in [*VERDICTS.values(), "caught"]))
    for file, row in rows.items():
        score = 1 - row["survived"] / sum(row.values())
        print(f"{file:32}", *(f"{row[kind]:9}" for kind in VERDICTS.values()), f"{score:9.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make mutants ARGS=", description=__doc__)
    parser.add_argument("size", nargs="?", default="100", help="of the sample, or 'all'")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", type=int, default=0, help="so many, for a separate sample")
    parser.add_argument("--only", nargs="+", default=[], help="qp/smo.py, qp/smo.py:49 or ...:49:1")
    parser.add_argument("--tests", nargs="+", default=TESTS)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument(
        "--slowest", type=float, default=1.0, help="seconds: leave out slower tests"
    )
    args = parser.parse_args()
    if args.size != "all" and not args.size.isdecimal():
        parser.error(f"size must be a whole number or 'all', got {args.size!r}")
    os.environ.update(OPENBLAS_NUM_THREADS="1", MINISVM_DATA="", MINISVM_NO_SKIPS="")
    with tempfile.TemporaryDirectory() as folder:
        source, root = Path(__file__).resolve().parents[1], Path(folder).resolve()
        for name in ("minisvm", "tests"):
            shutil.copytree(source / name, root / name, ignore=shutil.ignore_patterns("*.pyc"))
        shutil.copy(source / "pyproject.toml", root)
        os.chdir(root)
        paths = [path for name in REFERENCE for path in sorted((root / "minisvm").glob(name))]
        every = [mutant for path in paths for mutant in mutants_of(path)]
        random.Random(args.seed).shuffle(every)
        prefixes = tuple(f"{name}:" for name in args.only) or ""
        chosen = [mutant for mutant in every if f"{mutant.name}:".startswith(prefixes)]
        chosen = chosen[args.skip :][: None if args.size == "all" else int(args.size)]
        if not chosen:
            parser.error("no mutant is chosen")
        print(f"Trying {len(chosen)} of {len(every)} mutants", flush=True)
        quiet = ["-p", "no:terminal", "-o", "addopts=", "--capture=sys", "--assert=plain"]
        quiet += ["-W", "ignore::pytest.PytestConfigWarning"]  # Of the terminal's own settings.
        if status := pytest.main(
            [*quiet, "-k", CHOICE, *args.tests], [trial := Trial(chosen, args.jobs, args.slowest)]
        ):
            sys.exit(f"pytest ended with {status!r}")
        print_scores(trial.verdicts)


if __name__ == "__main__":
    main()
