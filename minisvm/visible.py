"""Users' text, made safe to show."""

import re

# What a terminal would obey or XML forbids: control codes but tab and line feed, the marks that
# reverse the direction of text, and code points that are not characters.
UNSAFE = "[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def visible(text: str) -> str:
    r"""The text with each such character written as its escape, such as \x1b."""
    return re.sub(UNSAFE, lambda found: ascii(found[0])[1:-1], text)
