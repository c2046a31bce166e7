"""Printing a model as C99 that is also C++."""

from __future__ import annotations

import ast
import re
from typing import Any

import numpy as np

from ..formats.text import spell_labels
from .precision import TOLERANCE, float_error
from .program import MEANINGS, Subject, comment_of, filled, indented, program_for, table_lines
from .tables import Values

LONGEST_STRING = 4095  # Bytes. C99 promises no more.
BYTES = {"float": (4, 4), "double": (8, 4), "int": (4, 2)}  # On most devices, and on AVR.
TYPES = {
    "float": "double ",
    "int": "int ",
    "None": "void ",
    "Row": "const double *",
    "Out": "double *",
    "Real": "Real ",
    "Reals": "const Real *",
    "Sums": "Real *",
}
WORDS = {
    r"\band\b": "&&",
    r"\bor\b": "||",
    r"\bnot ": "!",
    r"\babs\b": "fabs",
    r"\bnan\b": "NAN",
    r"\blen\(x\)": "INPUTS",
    r"\bfloat\(": "(double)(",
    r"\bsingle\(": "(float)(",
}
SINGLE_WORDS = {r"(?m)^( +)double ": r"\1float ", r"\b(exp|tanh)\(": r"\1f("}
NEEDS_NAN = """\
#if defined(__FAST_MATH__) || defined(_M_FP_FAST) || __FINITE_MATH_ONLY__
#error "Fast math would turn a NaN into an answer. Compile this file with -fno-fast-math."
#endif"""
NEEDS_DOUBLE = """\
#include <float.h>
#if DBL_MANT_DIG < 53
#error "This model needs a double of 64 bits. Subtract any large offsets from the data, and refit."
#endif
typedef char {name}_needs_double_constants_of_64_bits[sizeof(0.1) > 4 ? 1 : -1];"""
NEEDS_INT = """\
#include <limits.h>
#if INT_MAX < {largest}
#error "This model needs an int of 32 bits."
#endif"""
FILLS = """
{heading}
{{
    for (int i = 0; i < {name}_{count}; i++) {{
        out[i] = 0;
    }}
    {name}_{inner}(x, out);
}}"""


def c_source(subject: Subject, stem: str) -> str:
    name = identifier(stem)
    functions, constants = program_for(subject.values, in_fours=True)
    declarations, definitions = interface(subject, name)
    about = [*subject.description("x"), "", *working_notes(functions, constants)]
    code = "\n\n".join(function(node, subject.values["SINGLE"]) for node in functions)
    parts = [
        [f"// {line}".rstrip() for line in about],
        ["#include <math.h>"],
        requirements(subject, constants, name),
        ["#ifdef __cplusplus", 'extern "C" {', "#endif"],
        declarations,
        ["#ifdef __cplusplus", "}", "#endif"],
        [line for key, v in constants.items() for line in constant(f"{name}_{key}", v)],
        [prefixed(code, [*constants, *(node.name for node in functions)], name)],
        definitions,
    ]
    return "\n\n".join(map("\n".join, parts)) + "\n"


def prefixed(code: str, names: list[str], name: str) -> str:
    """Outside comments, the program's names begin with the file's, so no library has them."""
    pattern = rf"//.*|\b({'|'.join(names)})\b"
    return re.sub(pattern, lambda found: f"{name}_{found[1]}" if found[1] else found[0], code)


def requirements(subject: Subject, constants: Values, name: str) -> list[str]:
    """The lines that stop a compiler whose results would be wrong."""
    lines = [NEEDS_NAN]
    if float_error(subject.fitted, subject.values, everywhere=True) > TOLERANCE:
        lines.append(NEEDS_DOUBLE.format(name=name))
    largest = max(np.max(v) for v in constants.values() if c_type(v) == "int")
    return [*lines, NEEDS_INT.format(largest=largest)] if largest >= 2**15 else lines


def on_devices(subject: Subject, float32: bool) -> list[str]:
    """The memory that the tables of a C file take, and the arithmetic that it needs."""
    fitted, values = subject.fitted, subject.values
    _, constants = program_for(values, in_fours=True)
    tables = filter(np.ndim, constants.values())
    usual, on_avr = np.sum([np.multiply(BYTES[c_type(v)], v.size) for v in tables], axis=0)
    if float_error(fitted, values, everywhere=True) > TOLERANCE:
        lines = [f"Tables: {usual:,} bytes. The model needs a double of 64 bits, which AVR lacks"]
    else:
        lines = [f"Tables: {usual:,} bytes on the device, or {on_avr:,} on AVR"]
    if values["SINGLE"]:
        error = float_error(fitted, values, everywhere=False)
        lines.append(f"The kernel's arithmetic is float, with a relative error near {error:.0e}")
    elif float32:
        lines.append("The kernel's arithmetic stays double, since a float has too few digits")
    return lines


def identifier(stem: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def working_notes(functions: list[ast.FunctionDef], constants: Values) -> list[str]:
    calls = (node for each in functions for node in ast.walk(each))
    sizes = [size for node in calls if (size := array_size(node))]
    stack = 8 * sum(eval(size, {}, constants) for size in sizes)
    return [
        "Results are NaN if an input is not finite or the kernel overflows.",
        f"Nothing is allocated or kept between calls. Arrays on the stack: {stack} bytes at most.",
    ]


def interface(subject: Subject, name: str) -> tuple[list[str], list[str]]:
    """The declarations of what the file offers, and their definitions."""
    values, classes = subject.values, subject.fitted.classes
    meaning = MEANINGS.get(values["ANSWER"], f"the class's place in {name}_labels")
    heading = f"double {name}_predict(const double *x)"
    declarations = [f"// Returns {meaning}.", f"{heading};"]
    definitions = [f"{heading}\n{{\n    return {name}_answer(x);\n}}"]

    def offer(function: str, inner: str, count: str, comment: str) -> None:
        heading = f"void {name}_{function}(const double *x, double *out)"
        declarations.extend([f"// Writes {comment}.", f"{heading};"])
        definitions.append(FILLS.format(heading=heading, name=name, count=count, inner=inner))

    comment = f"the decision values to out[{values['DECISIONS']}]: {subject.decision_meaning()}"
    offer("decision_function", "decide", "DECISIONS", comment)
    if values["HAS_PROBABILITIES"]:
        comment = f"the classes' probabilities to out[{values['CLASSES']}]"
        offer("predict_proba", "probabilities", "CLASSES", comment)
    if classes is not None:
        texts = spell_labels(classes, subject.fitted.layout or {})
        table = f"const char *const {name}_labels[{len(texts)}]"
        declarations += ["// The labels, in UTF-8.", f"extern {table};"]
        definitions += ["", f"{table} = {{", *indented(f"{string(t)}," for t in texts), "};"]
    return declarations, definitions


def string(text: str) -> str:
    """A literal in plain ASCII. A question mark could begin a trigraph."""
    content = text.encode(errors="backslashreplace")
    if len(content) > LONGEST_STRING or 0 in content:
        need = f"at most {LONGEST_STRING} bytes and no NUL"
        raise ValueError(f"a label in C must have {need}, got {text[:40]!r}")
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in content) + '"'


def c_type(value: Any) -> str:
    return {"float32": "float", "float64": "double"}.get(np.asarray(value).dtype.name, "int")


def constant(name: str, value: Any) -> list[str]:
    if isinstance(value, int):
        return [f"#define {name} {value}"]  # C++20 has no arithmetic between an enum and a double.
    start = f"static const {c_type(value)} {name}" + "".join(f"[{n}]" for n in np.shape(value))
    if not np.ndim(value):
        return [f"{start} = {literal(value)};"]
    return [start + " = {", *table_lines(value, literal, "{}"), "};"]


def literal(value: Any) -> str:
    """The fewest digits that read back as this number."""
    if isinstance(value, np.integer) or (abs(value) < 2**24 and value == int(value)):
        return str(int(value))
    if isinstance(value, np.float32):
        scientific = not 1e-4 < abs(value) < 1e7
        digits = np.format_float_scientific if scientific else np.format_float_positional
        return digits(value) + "f"
    return repr(float(value))


def function(node: ast.FunctionDef, single: bool) -> str:
    arguments = ", ".join(type_of(each.annotation) + each.arg for each in node.args.args)
    comment = comment_of(node.body[0])
    body = block(node.body[bool(comment) :], {each.arg for each in node.args.args})
    heading = f"static inline {type_of(node.returns)}{node.name}({arguments})"
    remarks = [f"// {line}" for line in filled([comment or ""])]
    code = "\n".join([*remarks, heading, "{", *body, "}"])
    code = code.replace("Real ", "float " if single else "double ")
    return reworded(code, SINGLE_WORDS) if single and node.decorator_list else code


def type_of(annotation: Any) -> str:
    return TYPES[ast.unparse(annotation)]


def block(nodes: list[ast.stmt], declared: set[str]) -> list[str]:
    declared = set(declared)
    return indented(line for node in nodes for line in statement(node, declared))


def statement(node: Any, declared: set[str]) -> list[str]:
    """A variable's first assignment declares it, and adds it to `declared`."""
    if comment := comment_of(node):
        return [f"// {comment}"]
    if isinstance(node, ast.For):
        return [loop(node), *block(node.body, declared), "}"]
    if isinstance(node, ast.If):
        otherwise = ["} else {", *block(node.orelse, declared)] if node.orelse else []
        return [f"if ({text(node.test)}) {{", *block(node.body, declared), *otherwise, "}"]
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Name) and target.id not in declared:
            declared.add(target.id)
            if size := array_size(node.value):
                return [f"double {target.id}[{size}] = {{0}};"]
            kind = "double " if isinstance(node, ast.Assign) else type_of(node.annotation)
            return [f"{kind}{target.id} = {text(node.value)};"]
    return [f"{text(node)};"]


def loop(node: Any) -> str:
    i, bounds = node.target.id, [text(bound) for bound in node.iter.args]
    start, stop, *step = ["0", *bounds] if len(bounds) == 1 else bounds
    advance = f"{i} += {step[0]}" if step else f"{i}++"
    return f"for (int {i} = {start}; {i} < {stop}; {advance}) {{"


def array_size(node: Any) -> str | None:
    """n, if this is zeros(n)."""
    is_array = isinstance(node, ast.Call) and ast.unparse(node.func) == "zeros"
    return text(node.args[0]) if is_array else None


def text(node: Any) -> str:
    """An expression or an assignment. The two languages differ only in a few words."""
    return reworded(ast.unparse(node), WORDS)


def reworded(source: str, words: dict[str, str]) -> str:
    for old, new in words.items():
        source = re.sub(old, new, source)
    return source
