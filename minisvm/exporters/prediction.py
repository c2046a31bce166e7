# ruff: noqa: F821
# mypy: disable-error-code="name-defined"
"""How an exported model predicts. This file is read and printed, but never imported.

It keeps to what Python and C share: `for` over a range, `if`, and arithmetic. A variable is a
double unless it says `int`; `zeros(n)` is an array; a `Row` is read and an `Out` is written, and
an `Out` starts as zeros. A bare string is a comment. Names in capitals come from `tables.py`. An
`if` on those alone is settled at export, so each file holds only what its model needs.

With SINGLE, a `Real` is C's float, and so is each variable of a function marked `@real`. `Reals`
is a `Row` of those, and `Sums` is an `Out` of them.
"""

from math import exp, isfinite, isnan, nan, tanh


def square(value: Real) -> Real:
    return value * value


def clip(value: float, low: float, high: float) -> float:
    if value < low:
        return low
    if value > high:
        return high
    return value


def feature(x: Row, j: int) -> Real:
    """Feature j of the row, as training saw it. Its offset is taken off in double."""
    value = x[COLUMNS[j]] if FEATURES < INPUTS else x[j]
    if MIDDLE.any():
        value -= MIDDLE[j]
    if STRETCHES:
        value *= FACTOR[j]
    if CENTRE.any():
        value -= CENTRE[j]
    return single(value) if SINGLE else value


@real
def add_planes(x: Row, sums: Sums) -> None:
    """Each machine is a plane."""
    for j in range(FEATURES):
        value = feature(x, j)
        for m in range(MACHINES):
            sums[m] += WEIGHTS[j][m] * value


@real
def add_monomials(x: Row, sums: Sums) -> None:
    """Each machine is a plane on the monomials of the row, which is first turned onto new axes."""
    turned = zeros(AXIS_COUNT)
    for j in range(FEATURES):
        value = ROOT_GAMMA * feature(x, j)
        for a in range(AXIS_COUNT):
            turned[a] += value * AXES[j][a]
    if COEF0 > 0:
        for a in range(AXIS_COUNT):
            turned[a] += ROOT_COEF0 * AXES[FEATURES][a]
    for t in range(MONOMIALS):
        monomial = ROOTS[t]
        for p in range(DEGREE):
            monomial *= turned[FACTORS[t][p]]
        if MONOMIAL_CENTRE is not None:
            monomial -= MONOMIAL_CENTRE[t]
        for m in range(MACHINES):
            sums[m] += WEIGHTS[t][m] * monomial


def term(a: Real, b: Real) -> Real:
    return square(a - b) if KERNEL == "rbf" else a * b


@real
def dense_sum(z: Reals, s: int) -> Real:
    """The sum of the terms between the features z and support vector s."""
    total = 0.0
    if FOURS_END > 0:
        "Four separate sums, so that no addition waits for the one before."
        part = zeros(4)
        for j in range(0, FOURS_END, 4):
            part[0] += term(z[j], VECTORS[s][j])
            part[1] += term(z[j + 1], VECTORS[s][j + 1])
            part[2] += term(z[j + 2], VECTORS[s][j + 2])
            part[3] += term(z[j + 3], VECTORS[s][j + 3])
        total += part[0] + part[2] + (part[1] + part[3])
    if FOURS_END < FEATURES:
        for j in range(FOURS_END, FEATURES) if FOURS_END else range(FEATURES):
            total += term(z[j], VECTORS[s][j])
    return total


@real
def sparse_sum(x: Row, s: int) -> Real:
    """The sum of the terms between the row and the entries that support vector s has."""
    total = 0.0
    for e in range(STARTS[s], STARTS[s + 1]):
        total += term(feature(x, PLACES[e]), VECTORS[e])
    return total


@real
def squares_elsewhere(x: Row, s: int, all_squares: Real) -> Real:
    """The sum of the squares of the features in which support vector s has no entry."""
    rest = all_squares
    for e in range(STARTS[s], STARTS[s + 1]):
        rest -= square(feature(x, PLACES[e]))
    "Subtracting is quick, and loses no digits that matter if the squares are small or many remain."
    if GAMMA * all_squares < (16 if SINGLE else 1000) or 16 * rest > all_squares:
        return rest
    total = 0.0
    entry: int = STARTS[s]
    for j in range(FEATURES):
        if entry < STARTS[s + 1] and PLACES[entry] == j:
            entry += 1
        else:
            total += square(feature(x, j))
    return total


@real
def unseen_squares(x: Row) -> Real:
    """An input that is 0 in every support vector adds the same to every distance."""
    total = 0.0
    j: int = 0
    for i in range(len(x)):
        if j < FEATURES and COLUMNS[j] == i:
            j += 1
        else:
            total += square(single(x[i]) if SINGLE else x[i])
    return total


@real
def kernel(total: Real) -> Real:
    if KERNEL == "rbf":
        if SINGLE:  # noqa: SIM102 (only this outer test is settled at export)
            if GAMMA * total > 60:
                "So small a value would lead to subnormal floats, on which arithmetic is slow."
                return 0
        return exp(-GAMMA * total)
    elif KERNEL == "sigmoid":
        return tanh(GAMMA * total + COEF0)
    elif KERNEL == "poly":
        power = 1.0
        for _ in range(DEGREE):
            power *= GAMMA * total + COEF0
        return power
    else:
        return total


def add_weights(sums: Sums, s: int, value: Real) -> None:
    """Add the weights of support vector s, times its kernel value."""
    if SERVED_FOURS_END > 0:
        for r in range(0, SERVED_FOURS_END, 4):
            sums[r] += WEIGHTS[s][r] * value
            sums[r + 1] += WEIGHTS[s][r + 1] * value
            sums[r + 2] += WEIGHTS[s][r + 2] * value
            sums[r + 3] += WEIGHTS[s][r + 3] * value
    if SERVED_FOURS_END < SERVED:
        for r in range(SERVED_FOURS_END, SERVED) if SERVED_FOURS_END else range(SERVED):
            sums[r] += WEIGHTS[s][r] * value


@real
def add_kernels(x: Row, f: Out) -> None:
    """Each machine is a weighted sum of kernel values between the row and the support vectors."""
    if not SPARSE:
        z = zeros(FEATURES)
        for j in range(FEATURES):
            z[j] = feature(x, j)
    elif KERNEL == "rbf":
        all_squares = 0.0
        for j in range(FEATURES):
            all_squares += square(feature(x, j))
    if COUNTS_UNSEEN:
        unseen = unseen_squares(x)
    "Each group of support vectors serves some of the machines, as a class serves its pairs."
    for g in range(GROUPS):
        sums = zeros(SERVED)
        for s in range(GROUP_STARTS[g], GROUP_STARTS[g + 1]):
            total = sparse_sum(x, s) if SPARSE else dense_sum(z, s)
            if SPARSE and KERNEL == "rbf":
                total += squares_elsewhere(x, s, all_squares)
            if COUNTS_UNSEEN:
                total += unseen
            add_weights(sums, s, kernel(total))
        for r in range(SERVED):
            f[SERVES[g][r]] += float(sums[r])


def all_finite(values: Row, count: int) -> int:
    for i in range(count):
        if not isfinite(values[i]):
            return 0
    return 1


@real
def outputs(x: Row, f: Out) -> None:
    """The output of each machine. All are NaN if an input or an output is not finite."""
    if SINGLE and FORM != "kernels":
        sums = zeros(MACHINES)
    if FORM == "planes":
        add_planes(x, sums if SINGLE else f)
    elif FORM == "monomials":
        add_monomials(x, sums if SINGLE else f)
    else:
        add_kernels(x, f)
    for m in range(MACHINES):
        f[m] += INTERCEPTS[m] + float(sums[m]) if SINGLE and FORM != "kernels" else INTERCEPTS[m]
    if not all_finite(x, len(x)) or not all_finite(f, MACHINES):
        for m in range(MACHINES):
            f[m] = nan


def pair_value(f: Row, p: int) -> float:
    """Positive if pair p favours its earlier class. The pairs are (0, 1), (0, 2), ..., (1, 2)..."""
    if not TWO_PLANES:
        return -f[p] if TWO_CLASSES else f[p]
    elif MARGINS is None:
        return abs(f[2 * p + 1]) - abs(f[2 * p])
    else:
        return abs(f[2 * p + 1]) * MARGINS[2 * p + 1] - abs(f[2 * p]) * MARGINS[2 * p]


def vote(f: Row, scores: Out) -> None:
    """Each class's votes, plus a fraction from its summed margins that can only settle a tie."""
    margins = zeros(CLASSES)
    p: int = 0
    for i in range(CLASSES):
        for j in range(i + 1, CLASSES):
            value = pair_value(f, p)
            share = 0.5 + 0.5 * (value > 0) - 0.5 * (value < 0)
            scores[i] += share
            scores[j] += 1 - share
            margins[i] += value
            margins[j] -= value
            p += 1
    for i in range(CLASSES):
        scores[i] += margins[i] / (3 * (abs(margins[i]) + 1))


def decide(x: Row, values: Out) -> None:
    """The decision values."""
    if DECISION == "outputs":
        outputs(x, values)
    else:
        f = zeros(MACHINES)
        outputs(x, f)
        if DECISION == "mean":
            for m in range(MACHINES):
                values[0] += f[m] / MACHINES
        elif DECISION == "pairs":
            for p in range(DECISIONS):
                values[p] = -pair_value(f, p) if TWO_CLASSES else pair_value(f, p)
        else:
            vote(f, values)


def sigmoid(z: float) -> float:
    return 1 / (1 + exp(clip(z, -700.0, 700.0)))


def solve(Q: Out, b: Out) -> None:
    """Replace b by the p with Q p = b. Q is positive definite, so elimination needs no pivots."""
    for i in range(CLASSES):
        for j in range(CLASSES):
            if j != i:
                ratio = Q[j * CLASSES + i] / Q[i * CLASSES + i]
                for c in range(i, CLASSES):
                    Q[j * CLASSES + c] -= ratio * Q[i * CLASSES + c]
                b[j] -= ratio * b[i]
    for i in range(CLASSES):
        b[i] /= Q[i * CLASSES + i]


def probabilities(x: Row, chances: Out) -> None:
    """Each class's probability, from Platt's curve for each pair."""
    f = zeros(MACHINES)
    outputs(x, f)
    if TWO_CLASSES:
        z = PLATT_A[0] * pair_value(f, 0) + PLATT_B[0]
        chances[0] = sigmoid(z)
        chances[1] = sigmoid(-z)
    else:
        "The pairs are coupled by the second method of Wu, Lin and Weng (2004)."
        Q = zeros(CLASSES * CLASSES)
        p: int = 0
        for i in range(CLASSES):
            chances[i] = 1.0
            Q[i * CLASSES + i] += 1
            for j in range(i + 1, CLASSES):
                r = clip(sigmoid(PLATT_A[p] * pair_value(f, p) + PLATT_B[p]), 1e-7, 1 - 1e-7)
                Q[i * CLASSES + j] = 1 - r * (1 - r)
                Q[j * CLASSES + i] = 1 - r * (1 - r)
                Q[i * CLASSES + i] += (1 - r) * (1 - r)
                Q[j * CLASSES + j] += r * r
                p += 1
        solve(Q, chances)
        total = 0.0
        for i in range(CLASSES):
            chances[i] = clip(chances[i], 1e-37, 1e37)
            total += chances[i]
        for i in range(CLASSES):
            chances[i] /= total


def answer(x: Row) -> float:
    """The prediction, as a number."""
    scores = zeros(CLASSES) if ANSWER == "greatest" else zeros(1)
    if HAS_PROBABILITIES:
        probabilities(x, scores)
        if COSTS is not None:
            "Missing a class costs its weight."
            for i in range(CLASSES):
                scores[i] *= COSTS[i]
    elif DECISION == "pairs" and not TWO_CLASSES:
        f = zeros(MACHINES)
        outputs(x, f)
        vote(f, scores)
    else:
        decide(x, scores)
    if ANSWER == "value":
        return scores[0]
    else:
        if isnan(scores[0]):
            return nan
        if ANSWER == "greatest":
            best: int = 0
            for i in range(CLASSES):
                if scores[i] > scores[best]:
                    best = i
            return best
        elif ANSWER == "inside":
            return 1 - 2 * (scores[0] < 0)
        else:
            return scores[0] > 0 if AGAINST_REST else scores[0] >= 0
