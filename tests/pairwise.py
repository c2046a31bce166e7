"""A test over several choices needs every two values to meet, and seldom every combination."""

from itertools import combinations, product

import pytest


def pairwise(**choices):
    """Parametrize by these names, with few cases in which any two values of any two names meet."""

    def meetings(case):
        return set(combinations(enumerate(case), 2))

    every = list(product(*(range(len(values)) for values in choices.values())))
    unmet, chosen = set().union(*map(meetings, every)), []
    while unmet:
        chosen.append(max(every, key=lambda case: len(meetings(case) & unmet)))
        unmet -= meetings(chosen[-1])
    cases = [[values[k] for values, k in zip(choices.values(), case)] for case in sorted(chosen)]
    return pytest.mark.parametrize(list(choices), cases)
