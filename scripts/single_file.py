"""Write the reference as one module that needs only NumPy: its files end to end."""

from __future__ import annotations

import ast
import re
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "minisvm"
# Each file comes after those that it imports.
FILES = """qp/arrays qp/matrices kernels qp/problem qp/convexity qp/certificate qp/smo qp/shrinking
qp/cache qp/rays qp/active_set qp/solve formulations/machine formulations/c_svc formulations/nu_svc
formulations/regression formulations/one_class formulations/twin textbook qp/program
qp/standard_form qp/evidence qp/general qp/api""".split()  # noqa: SIM905
HEADER = '''"""minisvm's reference: support vector machines and quadratic programs, in NumPy alone.

    f = svc(X, y, kernel=rbf, C=1.0)   # y is +1 or -1
    f(X_new), f.certificate

The other models are nu_svc, svr, nu_svr, one_class, twin_svm and one_against_one; solve_qp and
certify take any convex QP. Start reading at the heading "textbook.py". `make single-file` wrote
this from the files that the headings name.

{licence}"""
'''


def single_file() -> str:
    sources = {name: (PACKAGE / f"{name}.py").read_text(encoding="utf-8") for name in FILES}
    defined = Counter(each for source in sources.values() for each in top_level_names(source))
    shared = {name for name, count in defined.items() if count > 1}
    parts = [section(name, source, shared) for name, source in sources.items()]
    header = HEADER.format(licence=(ROOT / "LICENSE").read_text(encoding="utf-8"))
    text = "\n\n\n".join([f"{header}\n{merged_imports(list(sources.values()))}", *parts]) + "\n"
    if twice := [name for name, count in Counter(top_level_names(text)).items() if count > 1]:
        raise ValueError(f"more than one file of the reference defines {twice}")
    return text


def top_level_names(source: str) -> list[str]:
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.append(node.name)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            names.append(ast.unparse(node.targets[0] if type(node) is ast.Assign else node.target))
    return names


def imports(source: str) -> list[ast.stmt]:
    return [node for node in ast.parse(source).body if type(node) in (ast.Import, ast.ImportFrom)]


def merged_imports(sources: list[str]) -> str:
    modules, names = set(), {}
    for node in (node for source in sources for node in imports(source)):
        if isinstance(node, ast.Import):
            modules.add(ast.unparse(node))
        elif not node.level:
            names.setdefault(node.module, set()).update(alias.name for alias in node.names)
    future, *rest = (f"from {key} import {', '.join(sorted(names[key]))}" for key in sorted(names))
    numpy = "import numpy as np"
    return "\n".join([future, "", *sorted(modules - {numpy}), *rest, "", numpy])


def section(name: str, source: str, shared: set[str]) -> str:
    """A file, with its docstring as a comment. In one namespace, c_svc.dual is c_svc_dual."""
    about = ast.get_docstring(ast.parse(source), clean=False).splitlines()
    comment = [f"# {line}".rstrip() for line in ["=" * 98, f"{name}.py", "", *about]]
    code = "\n".join(source.splitlines()[imports(source)[-1].end_lineno :])
    if name.startswith("formulations/"):
        code = re.sub(rf"\b({'|'.join(shared)})\(", rf"{Path(name).name}_\1(", code)

    def flat(found: re.Match) -> str:
        return f"{found[1]}_{found[2]}" if found[2] in shared else found[2]

    return "\n".join([*comment, re.sub(r"\bformulations\.(\w+)\.(\w+)", flat, code)])


def main() -> None:
    path = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "build" / "minisvm_reference.py"
    text = single_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(f"Wrote {path}: {len(text.splitlines())} lines.")


if __name__ == "__main__":
    main()
