"""Exported C on microcontrollers: compiled for AVR and Cortex-M4, and run on a simulated AVR.

Debian has the programs in gcc-avr, avr-libc, simavr, gcc-arm-none-eabi and libnewlib-arm-none-eabi.
"""

from __future__ import annotations

import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import minisvm

from .export_kinds import needing_double, portable
from .setups import require

CHIP = "atmega1284p"  # It has 16 kB of RAM, which must hold the tables.
STRICT = "-Os -pedantic -Wall -Wextra -Werror"
ALL_FLOAT = "-Wdouble-promotion -Wfloat-conversion"  # No double slips into a kernel of floats.
M4 = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
TOLERANCE = 1e-3  # Of the largest output, as the manual says.
MAIN = """\
#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <stdlib.h>
#include "model.c"

static const __flash double ROWS[][model_INPUTS] = {{{rows}}};

static void print(const double *numbers, int count)
{{
    for (int i = 0; i < count; i++) {{
        char line[20] = "=";
        dtostre(numbers[i], line + 1, 7, 0);
        for (int c = 0; c == 0 || line[c - 1]; c++) {{
            loop_until_bit_is_set(UCSR0A, UDRE0);
            UDR0 = line[c] ? line[c] : '\\n';
        }}
    }}
}}

int main(void)
{{
    UCSR0B = _BV(TXEN0);
    for (unsigned i = 0; i < sizeof ROWS / sizeof *ROWS; i++) {{
        double x[model_INPUTS], out[64];
        for (int j = 0; j < model_INPUTS; j++) x[j] = ROWS[i][j];
        out[0] = model_predict(x);
        print(out, 1);
        model_decision_function(x, out);
        print(out, model_DECISIONS);
#if {has_probabilities:d}
        model_predict_proba(x, out);
        print(out, model_CLASSES);
#endif
    }}
    cli();
    sleep_mode(); // With interrupts off, this ends the simulation.
}}
"""


class Device(NamedTuple):
    tools: tuple[str, ...]  # The first is the compiler.
    flags: str
    languages: tuple[str, ...]
    is_avr: bool


DEVICES = {
    "avr": Device(("avr-gcc", "simavr"), f"-mmcu={CHIP}", ("-std=c99", "-xc++ -std=c++11"), True),
    "cortex-m4": Device(("arm-none-eabi-gcc",), M4, ("-std=c99", "-xc++ -std=c++20"), False),
}


def complaints(command: str, folder: Path) -> str:
    """What a command prints. A compiler prints nothing if all is well."""
    done = subprocess.run(command.split(), cwd=folder, capture_output=True, text=True, timeout=120)
    return done.stdout + done.stderr


def simulated(model: Any, X: np.ndarray, folder: Path) -> np.ndarray:
    """For each row: the prediction, the decision values and any probabilities."""
    rows = ", ".join("{" + ", ".join(map(repr, row)) + "}" for row in X.tolist())
    has_probabilities = hasattr(model, "predict_proba")
    main = MAIN.format(rows=rows.replace("nan", "NAN"), has_probabilities=has_probabilities)
    (folder / "main.c").write_text(main)
    if said := complaints(f"avr-gcc -mmcu={CHIP} -Os -std=gnu99 main.c -o main.elf -lm", folder):
        raise AssertionError(said)
    printed = complaints(f"simavr -m {CHIP} -f 16000000 main.elf", folder)
    return np.array(re.findall(r"=(nan|-?\d\.\d+e[-+]\d+)", printed), float).reshape(len(X), -1)


def expected(model: Any, X: np.ndarray) -> np.ndarray:
    answers = model.predict(X)
    decisions = answers if model.task == "regressor" else model.decision_function(X)
    if model.task == "classifier":
        answers = np.searchsorted(model.classes_, answers)
    chances = [model.predict_proba(X)] if hasattr(model, "predict_proba") else []
    return np.column_stack([answers, decisions, *chances])


def check(device: Device, model: Any, X: np.ndarray, is_portable: bool, folder: Path) -> str:
    """What became of model.c on this device. A fault is an AssertionError."""
    refuses = device.is_avr and not is_portable
    build = f"{device.tools[0]} {device.flags} {STRICT} {ALL_FLOAT if is_portable else ''}"
    for language in device.languages:
        said = complaints(f"{build} {language} -c model.c", folder)
        if ("needs a double of 64 bits" not in said) if refuses else said:
            raise AssertionError(said or "it compiles, though its results would be wrong")
    if not is_portable:  # Some makers' kits pass this flag, which rounds the tables of doubles.
        said = complaints(f"{build} -fsingle-precision-constant -c model.c", folder)
        if "needs_double_constants" not in said:
            raise AssertionError("it compiles with its constants rounded to float")
    if refuses or not device.is_avr:
        return "is refused, as it should be" if refuses else "compiles"
    got = simulated(model, np.vstack([X, np.full(X.shape[1], np.nan)]), folder)
    wanted = expected(model, X)
    error = np.abs(got[:-1] - wanted).max() / np.abs(wanted[:, 1:]).max()
    if not (error <= TOLERANCE and np.isnan(got[-1]).all()):
        raise AssertionError(f"it gives\n{got}\nin place of these and a row of NaN:\n{wanted}")
    return f"runs, with a relative error of {error:.0e}"


def exports_work(name: str) -> bool:
    device, passed = DEVICES[name], True
    require(device.tools)
    portable_kinds = portable()
    for kind, (model, X) in {**portable_kinds, **needing_double()}.items():
        for float32 in (False, True):
            with tempfile.TemporaryDirectory() as folder:
                minisvm.export(model, Path(folder, "model.c"), float32=float32)
                try:
                    verdict = check(device, model, X, kind in portable_kinds, Path(folder))
                except AssertionError as fault:
                    verdict, passed = f"FAILED: {fault}", False
            print(f"{kind}{' in float32' * float32} {verdict}", flush=True)
    return passed
