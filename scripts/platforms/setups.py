"""Installing each platform's Python, with NumPy and the test tools, into a folder of its own."""

from __future__ import annotations

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PACKAGES = ("numpy", "pytest", "hypothesis")
PYODIDE = "pyodide@314"  # Its Python and its wheels' tag follow, and change with it.
PYODIDE_PYTHON, PYODIDE_TAG = "3.14", "pyemscripten_2026_0_wasm32"
PYTHON = "3.11"


class Platform(NamedTuple):
    tools: tuple[str, ...]  # The programs that it needs.
    install: Callable[[Path], None]
    python: Callable[[Path], list[str | Path]]  # The command that starts its Python.
    threads: bool = True


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def conda(folder: Path, *words: str) -> None:
    call(
        "micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", f"python={PYTHON}", *words
    )


def foreign_wheels(folder: Path, tag: str, python: str, *packages: str) -> None:
    target = ["--target", str(folder), "--platform", tag, "--python-version", python]
    wheels = ["--only-binary", ":all:", "--ignore-requires-python", "--no-compile"]
    call(sys.executable, "-m", "pip", "install", "-q", *target, *wheels, *packages)


def install_mkl(folder: Path) -> None:
    conda(folder, *PACKAGES, "threadpoolctl", "libblas=*=*mkl")


def install_openmp(folder: Path) -> None:
    conda(folder, *PACKAGES, "threadpoolctl", "libblas=*=*openblas", "libopenblas=*=openmp*")


def conda_python(folder: Path) -> list[str | Path]:
    return [folder / "bin/python"]


def install_windows(folder: Path) -> None:
    conda(folder, "--platform", "win-64")
    extras = ("threadpoolctl", "colorama")  # pip cannot tell here that pytest needs colorama there.
    foreign_wheels(folder / "Lib/site-packages", "win_amd64", PYTHON, *PACKAGES, *extras)
    call(*wine(folder), "winecfg", "-v", "win10")


def wine(folder: Path) -> list[str | Path]:
    """NumPy needs Microsoft's C library, which conda brings: Wine's own has no complex numbers."""
    libraries = "WINEDLLOVERRIDES=ucrtbase=n,b;winedbg.exe,mscoree,mshtml=d"
    return ["env", f"WINEPREFIX={folder / 'wine'}", "WINEDEBUG=-all", libraries, "wine"]


def windows_python(folder: Path) -> list[str | Path]:
    return [*wine(folder), folder / "python.exe"]


def install_pyodide(folder: Path) -> None:
    call("npm", "install", "--silent", "--prefix", folder, PYODIDE)
    foreign_wheels(folder / "site", PYODIDE_TAG, PYODIDE_PYTHON, *PACKAGES)


def pyodide_python(folder: Path) -> list[str | Path]:
    return ["node", Path(__file__).with_name("pyodide.mjs"), folder]


PLATFORMS = {
    "windows": Platform(("micromamba", "wine"), install_windows, windows_python),
    "pyodide": Platform(("node", "npm"), install_pyodide, pyodide_python, threads=False),
    "mkl": Platform(("micromamba",), install_mkl, conda_python),
    "openmp": Platform(("micromamba",), install_openmp, conda_python),
}


def require(tools: tuple[str, ...]) -> None:
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        raise FileNotFoundError(f"install {' and '.join(missing)} first")


def ready(platform: Platform, folder: Path) -> list[str | Path]:
    """The command for this platform's Python, which is installed on first use."""
    require(platform.tools)
    if not (folder / "installed").exists():
        shutil.rmtree(folder, ignore_errors=True)
        platform.install(folder)
        (folder / "installed").touch()
    return platform.python(folder)
