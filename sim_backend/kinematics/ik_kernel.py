"""The compiled IK solver: damped least squares, with an active set for the joint limits.

The priorities are: variables stay within bounds; constraints (loops, balance) hold; the end effector comes as near to
the goal as it can; and the posture cost H is least. An inequality is a constraint on a bounded slack variable.
The code uses plain loops, which numba compiles several times faster than array expressions.
"""

from __future__ import annotations

import math

from sim_backend.compiled import helper, kernel
from sim_backend.kinematics.ik_arrays import (
    BALANCE,
    CLOSURE,
    DISTANCE,
    PERTURBATIONS,
    ROTATION_WEIGHT,
    SLACK_UNIT,
    ChainArrays,
    TaskArrays,
)
from sim_backend.model.pose import FloatArray

_EXACT = 1e-10
_CONSTRAINT_TOLERANCE = 1e-8
_MAX_SOLUTIONS = 24
"""The pose of least H is chosen from at most this many that reach the goal."""


@helper
def _forward_kinematics(tree: ChainArrays, task: TaskArrays, x: FloatArray) -> None:
    frames, before, nodes = tree.frames, tree.offset_pose, tree.nodes
    for node in range(len(nodes)):
        parent, kind, axis = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        for i in range(3):
            for j in range(4):
                if parent < 0:
                    frames[node, i, j] = before[node, i, j]
                else:
                    total = frames[parent, i, 3] if j == 3 else 0.0
                    for k in range(3):
                        total += frames[parent, i, k] * before[node, k, j]
                    frames[node, i, j] = total
        if kind < 0:
            continue
        value = nodes[node, 3] * (task.start[axis] + tree.ratio[axis] * x[tree.variable[axis]])
        cos, sin, a, b = math.cos(value), math.sin(value), (kind + 1) % 3, (kind + 2) % 3
        for i in range(3):
            if kind < 3:
                frames[node, i, 3] += value * frames[node, i, kind]
            else:
                u, v = frames[node, i, a], frames[node, i, b]
                frames[node, i, a], frames[node, i, b] = cos * u + sin * v, cos * v - sin * u


@helper
def _add_row(tree: ChainArrays, row: int, node: int, point: FloatArray, force: FloatArray, torque: FloatArray) -> None:
    """Add to a row of the Jacobian `force . velocity + torque . spin`, of a world point that the node carries."""
    frames, nodes = tree.frames, tree.nodes
    while node >= 0:
        kind, axis, rate = nodes[node, 1], nodes[node, 2], 0.0
        if kind >= 0:
            for i in range(3):
                j, k = (i + 1) % 3, (i + 2) % 3
                moment = (point[j] - frames[node, j, 3]) * force[k] - (point[k] - frames[node, k, 3]) * force[j]
                rate += frames[node, i, kind % 3] * (force[i] if kind < 3 else torque[i] + moment)
            tree.jacobian[row, tree.variable[axis]] += rate * nodes[node, 3] * tree.ratio[axis]
        node = nodes[node, 0]


@helper
def _match(tree: ChainArrays, row: int, count: int, node: int, other: int) -> None:
    """Fill the rows that bring a node's frame to another's: three of position, and then three of rotation."""
    frames, error, scratch = tree.frames, tree.error, tree.scratch
    trace = sine = 0.0
    turn, point, force, torque = scratch[0], scratch[1], scratch[2], scratch[3]
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        error[row + i] = (frames[other, i, 3] - frames[node, i, 3]) / tree.length
        turn[i] = 0.0
        for c in range(3):
            trace += frames[other, i, c] * frames[node, i, c]
            turn[i] += (frames[other, k, c] * frames[node, j, c] - frames[other, j, c] * frames[node, k, c]) / 2
        sine += turn[i] * turn[i]
    sine = math.sqrt(sine)
    angle = math.atan2(sine, (trace - 1) / 2)
    if sine < 1e-9 and trace < 0:  # Half a turn: its axis is the longest sum of two matching columns.
        for c in range(3):
            size = 0.0
            for i in range(3):
                size += (frames[other, i, c] + frames[node, i, c]) ** 2.0
            if math.sqrt(size) > sine:
                sine = math.sqrt(size)
                for i in range(3):
                    turn[i] = frames[other, i, c] + frames[node, i, c]
    for r in range(count):
        if r >= 3:
            error[row + r] = ROTATION_WEIGHT * turn[r - 3] * (angle / sine if sine > 0 else 1.0)
        for side in range(2):
            carrier, sign = (other, -1.0) if side else (node, 1.0)
            for i in range(3):
                point[i] = frames[carrier, i, 3]
                force[i] = sign / tree.length if r == i else 0.0
                torque[i] = sign * ROTATION_WEIGHT if r == i + 3 else 0.0
            _add_row(tree, row + r, carrier, point, force, torque)


@helper
def _measure(tree: ChainArrays, row: int, kind: int, a: int, b: int) -> float:
    """Return the distance or angle between two nodes, or component `a` of the centre of mass, and fill its row."""
    frames, scratch, value = tree.frames, tree.scratch, 0.0
    way, point, force, torque = scratch[0], scratch[1], scratch[2], scratch[3]
    if kind == BALANCE:
        for node in range(len(frames)):
            share = tree.masses[node] / tree.length
            if share > 0:
                for i in range(3):
                    point[i], force[i], torque[i] = frames[node, i, 3], share if i == a else 0.0, 0.0
                value += share * point[a]
                _add_row(tree, row, node, point, force, torque)
        return value
    cosine = 0.0
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        normal = frames[a, j, 2] * frames[b, k, 2] - frames[a, k, 2] * frames[b, j, 2]
        way[i] = frames[b, i, 3] - frames[a, i, 3] if kind == DISTANCE else normal
        value += way[i] * way[i]
        cosine += frames[a, i, 2] * frames[b, i, 2]
    value = math.sqrt(value)
    for side in range(2):
        carrier, factor = (a if side else b), (1 - 2 * side) / (value + 1e-30)
        for i in range(3):
            point[i] = frames[carrier, i, 3]
            force[i] = factor * way[i] / tree.length if kind == DISTANCE else 0.0
            torque[i] = 0.0 if kind == DISTANCE else factor * way[i]
        _add_row(tree, row, carrier, point, force, torque)
    return value / tree.length if kind == DISTANCE else math.atan2(value, cosine)


@kernel
def linearise(tree: ChainArrays, task: TaskArrays, x: FloatArray) -> None:
    """Fill the tree's frames, errors and Jacobian for the variables `x`, and set the slack ones among those."""
    _forward_kinematics(tree, task, x)
    for row in range(len(tree.error)):
        for v in range(len(x)):
            tree.jacobian[row, v] = 0.0
    for constraint in range(len(tree.constraints)):
        kind, a, b, row = (
            tree.constraints[constraint, 0],
            tree.constraints[constraint, 1],
            tree.constraints[constraint, 2],
            tree.constraints[constraint, 3],
        )
        slack = tree.constraints[constraint, 4]
        if kind == CLOSURE:
            _match(tree, row, len(tree.error) - tree.constraint_rows, a, b)
        else:
            value = _measure(tree, row, kind, a, b)
            x[slack] = min(max(value / SLACK_UNIT, task.low[slack]), task.high[slack])
            tree.error[row], tree.jacobian[row, slack] = x[slack] * SLACK_UNIT - value, -SLACK_UNIT
    _match(tree, tree.constraint_rows, task.rows - tree.constraint_rows, len(tree.nodes) - 2, len(tree.nodes) - 1)


@helper
def _squared_errors(tree: ChainArrays, rows: int) -> tuple[float, float]:
    """Return the squared error of the constraints, and that of the goal's rows among the first `rows`."""
    constraints = goal = 0.0
    for row in range(rows):
        if row < tree.constraint_rows:
            constraints += tree.error[row] * tree.error[row]
        else:
            goal += tree.error[row] * tree.error[row]
    return constraints, goal


@helper
def _copy(source: FloatArray, target: FloatArray) -> None:
    for v in range(len(source)):
        target[v] = source[v]


@helper
def _step(
    tree: ChainArrays, task: TaskArrays, x: FloatArray, out: FloatArray, rows: int, damping: float, bias: FloatArray
) -> float:
    """Set `out` to `x + d`, for the d within bounds with the least |J d - e|² / damping + Σ (d - p)² / w.

    `bias` has the rows p and w. Constraints are damped only without a goal. Return the goal's predicted squared error.
    """
    count, jacobian, matrix = len(x), tree.jacobian, tree.matrix
    d, free, side, y = tree.scratch[4], tree.scratch[5], tree.scratch[6], tree.scratch[7]
    for v in range(count):
        d[v], side[v] = 0.0, 2.0 if task.low[v] >= task.high[v] else 0.0
    for _ in range(3 * count + 3):
        for i in range(rows):  # This factors J w Jᵀ + damping by Cholesky, and substitutes forward.
            y[i] = tree.error[i]
            for v in range(count):
                y[i] -= jacobian[i, v] * (d[v] if side[v] else bias[0, v])
            for j in range(i + 1):
                total = 0.0
                for v in range(count):
                    if not side[v]:
                        total += jacobian[i, v] * jacobian[j, v] * bias[1, v]
                for k in range(j):
                    total -= matrix[i, k] * matrix[j, k]
                if j < i:
                    matrix[i, j] = total / matrix[j, j]
                    y[i] -= matrix[i, j] * y[j]
                else:
                    matrix[i, i] = math.sqrt(
                        max(total, 0.0)
                        + 1e-12
                        + (damping if i >= tree.constraint_rows or rows == tree.constraint_rows else 0.0)
                    )
            y[i] /= matrix[i, i]
        for i in range(rows - 1, -1, -1):
            for k in range(i + 1, rows):
                y[i] -= matrix[k, i] * y[k]
            y[i] /= matrix[i, i]
        share, blocker, gain, released = 1.0, -1, 1e-12, -1
        for v in range(count):
            free[v] = bias[0, v]
            for i in range(rows):
                free[v] += bias[1, v] * jacobian[i, v] * y[i]
            if not side[v]:
                room = min(max(free[v], task.low[v] - x[v], -tree.max_step[v]), task.high[v] - x[v], tree.max_step[v])
                if room != free[v] and (room - d[v]) / (free[v] - d[v]) < share:
                    share, blocker = (room - d[v]) / (free[v] - d[v]), v
            elif side[v] < 2 and side[v] * (d[v] - free[v]) > gain:
                gain, released = side[v] * (d[v] - free[v]), v
        for v in range(count):
            if not side[v]:
                if v == blocker:
                    side[v] = 1.0 if free[v] > d[v] else -1.0
                d[v] += share * (free[v] - d[v])
        if blocker < 0:
            if released < 0:
                break
            side[released] = 0.0
    left = 0.0
    for i in range(tree.constraint_rows, rows):
        miss = tree.error[i]
        for v in range(count):
            miss -= jacobian[i, v] * d[v]
        left += miss * miss
    for v in range(count):
        out[v] = min(max(x[v] + d[v], task.low[v]), task.high[v])
    return left


@helper
def _project(tree: ChainArrays, task: TaskArrays, x: FloatArray, rows: int) -> float:
    """Move `x` by the least that zeroes the first `rows` errors, and return the size of what is left."""
    size = math.inf
    for attempt in range(30):
        linearise(tree, task, x)
        constraints, goal = _squared_errors(tree, rows)
        before, size = size, math.sqrt(constraints + goal)
        if size < _EXACT or attempt == 29 or (attempt > 2 and size > 0.98 * before):
            break
        _step(tree, task, x, x, rows, 0.01 * size * size, tree.uniform_bias)
    return size


@helper
def _descend(tree: ChainArrays, task: TaskArrays, x: FloatArray, least_gain: float) -> tuple[float, float]:
    """Reduce the goal's error until a step gains less than `least_gain` of it.

    Return the constraint and goal errors.
    """
    trial = tree.scratch[8][: len(x)]
    violation = max(_project(tree, task, x, tree.constraint_rows), _CONSTRAINT_TOLERANCE)
    cost, damping_scale, stalls = _squared_errors(tree, task.rows)[1], 0.1, 0
    for _ in range(400):
        if cost < _EXACT * _EXACT or stalls > 2 or damping_scale > 1e12:
            break
        predicted = cost - _step(tree, task, x, trial, task.rows, damping_scale * cost, tree.uniform_bias)
        holds = _project(tree, task, trial, tree.constraint_rows) <= violation
        gained = cost - _squared_errors(tree, task.rows)[1] if holds else -1.0
        damping_scale = max(
            damping_scale * (0.3 if gained > 0.7 * predicted else 1.0 if gained > 0.3 * predicted else 4.0), 1e-4
        )
        if gained > 0 or predicted < least_gain * cost:
            stalls = stalls + 1 if gained < least_gain * cost else 0
        if gained > 0:
            cost = _squared_errors(tree, task.rows)[1]
            _copy(trial, x)
        else:
            linearise(tree, task, x)
    return max(math.sqrt(_squared_errors(tree, task.rows)[0]), _CONSTRAINT_TOLERANCE), math.sqrt(cost)


@helper
def _posture_cost(x: FloatArray, weight: FloatArray, rest: FloatArray) -> float:
    total = 0.0
    for v in range(len(x)):
        total += weight[v] * (x[v] - rest[v]) * (x[v] - rest[v])
    return total


@helper
def _minimise_posture_cost(
    tree: ChainArrays, task: TaskArrays, x: FloatArray, rows: int, weight: FloatArray, rest: FloatArray
) -> float:
    """Slide towards `rest` along the poses that keep the first `rows` errors zero, and return the H reached."""
    trial, bias = tree.scratch[8][: len(x)], tree.bias
    violation = max(1.5 * _project(tree, task, x, rows), 10 * _EXACT)
    energy, damping_scale = _posture_cost(x, weight, rest), 0.3
    for _ in range(500):
        for v in range(len(x)):
            bias[1, v] = 1 / (weight[v] + damping_scale)
            bias[0, v] = weight[v] * (rest[v] - x[v]) * bias[1, v]
        _step(tree, task, x, trial, rows, 0.0, bias)
        predicted = energy - _posture_cost(trial, weight, rest)
        if predicted < 1e-11 * energy + 1e-18 or damping_scale > 1e6:
            break
        holds = _project(tree, task, trial, rows) <= violation
        gained = energy - _posture_cost(trial, weight, rest) if holds else -1.0
        damping_scale = max(
            damping_scale * (0.4 if gained > 0.7 * predicted else 1.0 if gained > 0.3 * predicted else 4.0), 1e-4
        )
        if gained > 0:
            energy -= gained
            _copy(trial, x)
        else:
            linearise(tree, task, x)
    return energy


@kernel
def solve(tree: ChainArrays, task: TaskArrays, best: FloatArray, seeds: FloatArray, tolerance: float) -> None:
    """Move `best`, which starts as zeros, to the answer. Each row of `seeds`, from -1 to 1, allows another attempt."""
    count = len(best)
    x, aim = tree.scratch[9][:count], tree.scratch[10][:count]
    stiff, solutions, travel = _posture_cost(tree.uniform_bias[1], task.weight, tree.uniform_bias[0]) > 0, 0, 0.0
    best_violation = best_miss = best_energy = math.inf
    for attempt in range(len(seeds) + 1):
        perturbed = 0 < attempt <= PERTURBATIONS
        if perturbed and (best_miss <= tolerance or travel > 0.01):
            continue
        for v in range(count):
            low, high, middle = task.low[v], task.high[v], task.rest[v] if task.weight[v] else 0.0
            seed = seeds[attempt - 1, v] if attempt else 0.0
            if attempt <= PERTURBATIONS:
                aim[v] = best[v] + seed * 0.04 * min(tree.max_step[v], 1e3)
            else:
                half = min((high - low) / 2, 2 * math.pi * tree.max_step[v], 1e3)
                aim[v] = min(max(middle, low + half), high - half) + seed * half
            aim[v] = min(max(aim[v], low), high)
            x[v] = best[v] if attempt and tree.looped else aim[v]
        if attempt and tree.looped:  # A jump could change the loops' assembly branch, so move in steps.
            _minimise_posture_cost(tree, task, x, tree.constraint_rows, tree.uniform_bias[1], aim)
        violation, miss = _descend(
            tree, task, x, 0.02 if attempt > PERTURBATIONS else 1e-3 if len(seeds) > PERTURBATIONS else 1e-12
        )
        for margin, least_gain in ((1.05, 1e-4), (1.0, 1e-12)):  # Only a promising miss is worth refining.
            if len(seeds) > PERTURBATIONS and tolerance < miss < margin * best_miss:
                violation, miss = _descend(tree, task, x, least_gain)
        energy = 0.0
        for v in range(count):
            if attempt > PERTURBATIONS and tree.periodic[v]:
                middle = task.rest[v] if task.weight[v] else 0.0
                turned = x[v] - math.tau * math.floor((x[v] - middle) / math.tau + 0.5)
                x[v] = turned if task.low[v] <= turned <= task.high[v] else x[v]
        if miss <= tolerance and violation <= _CONSTRAINT_TOLERANCE:
            solutions += 1
            energy = _minimise_posture_cost(tree, task, x, task.rows, task.weight, task.rest) if stiff else 0.0
        miss = max(miss, tolerance)
        nearer = miss < best_miss * (1 - (1e-7 if perturbed else 1e-4)) or miss == tolerance < best_miss
        lower_cost = miss == tolerance and energy < best_energy * (1 - 1e-3)
        if violation < 0.999 * best_violation or (violation <= best_violation and (nearer or lower_cost)):
            best_violation, best_miss, best_energy = violation, miss, energy
            _copy(x, best)
        if not attempt:
            for v in range(count):
                travel = max(travel, abs(x[v]) / tree.max_step[v])
        # A start that needed only a small change is part of a path, and must keep to its branch.
        if solutions and (not stiff or solutions >= _MAX_SOLUTIONS or (not attempt and 0 < travel < 0.1)):
            break
    linearise(tree, task, best)
