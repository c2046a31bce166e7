"""Files have decimal dots whatever the locale."""

import locale
from contextlib import suppress
from pathlib import Path

import pytest

from minisvm.cli import main


@pytest.fixture
def use_commas():
    before = locale.setlocale(locale.LC_ALL)

    def switch():
        for name in ("de_DE.UTF-8", "fr_FR.UTF-8", "de-DE"):
            with suppress(locale.Error):
                locale.setlocale(locale.LC_ALL, name)
        if locale.str(0.5) != "0,5":
            pytest.skip("needs a locale with a decimal comma, such as de_DE.UTF-8")

    yield switch
    locale.setlocale(locale.LC_ALL, before)


@pytest.mark.parametrize("flags", ["-b 1", "-b 1 --libsvm", "-s 3", "-s 3 --libsvm"])
def test_a_comma_locale_changes_no_byte(tmp_path, monkeypatch, capsys, use_commas, flags):
    def outputs():
        assert main(["train", "-g", "0.5", *flags.split(), "data", "model"]) == 0
        assert main(["predict", "-b", str(int("-b" in flags)), "data", "model", "out"]) == 0
        return Path("model").read_bytes(), Path("out").read_text(), capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    Path("data").write_text("".join(f"{i % 2} 1:{i % 2 + i / 8} 2:1234.5\n" for i in range(20)))
    with_dots = outputs()
    use_commas()
    assert outputs() == with_dots and "0." in with_dots[1]
