"""A student's answers: plain loops, ties to the last index, and none of the reference's ways.

The tests append this to the exercises, which define the names that it uses.
"""

# ruff: noqa: F821


def rbf(A, B, gamma=1.0):
    return np.exp(-gamma * ((A[:, None] - B) ** 2).sum(axis=2))


def c_svc_dual(K, y, C):
    return Problem(K, -y, np.where(y < 0, -C, 0.0), np.where(y > 0, C, 0.0), (len(y),), (0.0,))


def kkt_violation(point, error=None):
    qp, x = point.qp, point.x
    error = np.zeros(len(x)) if error is None else error
    low = np.where(x < qp.upper, point.grad - error, np.inf)
    high = np.where(x > qp.lower, point.grad + error, -np.inf)
    inside = [high[group].max() - low[group].min() for group in qp.groups]
    return max([0, *inside, *high[qp.loose], *-low[qp.loose]])


def group_multipliers(point):
    b = []
    for group, ends in zip(point.qp.groups, extremes(point)):
        free = point.grad[group][point.is_free()[group]]
        b.append(-np.mean(free if len(free) else [end for end in ends if abs(end) < np.inf]))
    return np.array(b)


def duality_gap(point, error, gain=greatest_gain):
    slope = reduced_gradient(point)
    up = (error - slope) * (point.qp.upper - point.x)
    down = (error + slope) * (point.x - point.qp.lower)
    return np.max([up, down, 0 * up], axis=0).sum()


def best_step(gain, curvature, room):
    if curvature * room > gain:
        return gain / curvature
    if room == np.inf:
        raise Unbounded
    return room


def move_pair(point, i, j):
    qp, x, Q = point.qp, point.x, point.qp.Q
    curvature = Q.diagonal[i] + Q.diagonal[j] - 2 * Q.row(i)[j]
    room = min(qp.upper[i] - x[i], x[j] - qp.lower[j])
    t = best_step(point.grad[j] - point.grad[i], curvature, room)
    return point.move([i, j], np.clip(x[[i, j]] + [t, -t], qp.lower[[i, j]], qp.upper[[i, j]]))


def select_working_pair(point, group, tol, second_order):
    backwards = range(len(point.x))[group][::-1]
    rising = [k for k in backwards if point.x[k] < point.qp.upper[k]]
    if not rising:
        return None
    i = min(rising, key=lambda k: point.grad[k])
    falling = [k for k in backwards if point.x[k] > point.qp.lower[k]]
    falling = [k for k in falling if point.grad[k] - point.grad[i] > tol]
    if not falling:
        return None
    if second_order:
        return [i, second_order_partner(point, i, np.array(falling))]
    return [i, max(falling, key=lambda k: point.grad[k])]


def second_order_partner(point, i, candidates):
    Q = point.qp.Q

    def decrease(j):
        curvature = Q.diagonal[i] + Q.diagonal[j] - 2 * Q.row(i)[j]
        return (point.grad[j] - point.grad[i]) ** 2 / curvature if curvature > 0 else np.inf

    return int(max(candidates[::-1], key=decrease))


def in_play(point, tol):
    slope = reduced_gradient(point)
    stays_low = (point.x == point.qp.lower) & (slope > 0)
    stays_high = (point.x == point.qp.upper) & (slope < 0)
    return [k for k in range(len(slope)) if not (stays_low[k] or stays_high[k])]


def step_on_face(point):
    free = np.where(point.is_free())[0]
    if len(free) == 0:
        return True
    face = point.restrict(free, point.qp.Q.take(free))
    d = newton_step(face)
    if is_ray(face, d):
        raise Unbounded
    t = 1.0
    for x, step, lower, upper in zip(face.x, d, face.qp.lower, face.qp.upper):
        if step != 0:
            t = min(t, ((upper if step > 0 else lower) - x) / step)
    point.move(free, np.clip(face.x + t * d, face.qp.lower, face.qp.upper))
    return t > 1 - 1e-9


def twin_dual(G, R, c, margin=1.0):
    zero = np.zeros(len(G))
    return Problem(Factor((R @ G.T).T), zero - margin, zero, zero + c)
