"""The compiled heart of inverse kinematics: damped least squares, with an active set for the limits.

In order of rank: the variables stay within their bounds; the ties (loops, balance) hold; the end comes as near to
the goal as it can; and H is least. An inequality is a tie to a slack variable, whose bounds are the inequality's.
All is written as plain loops, which numba compiles several times sooner than array expressions.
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
_TIED = 1e-8
_RIVALS = 24
"""Poses that reach the goal, among which the least H is sought."""


@helper
def _place(tree: ChainArrays, task: TaskArrays, x: FloatArray) -> None:
    frames, before, nodes = tree.frames, tree.before, tree.nodes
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
    frames, error, spare = tree.frames, tree.error, tree.spare
    trace = sine = 0.0
    turn, point, force, torque = spare[0], spare[1], spare[2], spare[3]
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
    frames, spare, value = tree.frames, tree.spare, 0.0
    way, point, force, torque = spare[0], spare[1], spare[2], spare[3]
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
    _place(tree, task, x)
    for row in range(len(tree.error)):
        for v in range(len(x)):
            tree.jacobian[row, v] = 0.0
    for tie in range(len(tree.ties)):
        kind, a, b, row = tree.ties[tie, 0], tree.ties[tie, 1], tree.ties[tie, 2], tree.ties[tie, 3]
        slack = tree.ties[tie, 4]
        if kind == CLOSURE:
            _match(tree, row, len(tree.error) - tree.tied, a, b)
        else:
            value = _measure(tree, row, kind, a, b)
            x[slack] = min(max(value / SLACK_UNIT, task.low[slack]), task.high[slack])
            tree.error[row], tree.jacobian[row, slack] = x[slack] * SLACK_UNIT - value, -SLACK_UNIT
    _match(tree, tree.tied, task.rows - tree.tied, len(tree.nodes) - 2, len(tree.nodes) - 1)


@helper
def _squares(tree: ChainArrays, rows: int) -> tuple[float, float]:
    """Return the squared error of the ties, and that of the goal's rows among the first `rows`."""
    ties = goal = 0.0
    for row in range(rows):
        if row < tree.tied:
            ties += tree.error[row] * tree.error[row]
        else:
            goal += tree.error[row] * tree.error[row]
    return ties, goal


@helper
def _copy(source: FloatArray, target: FloatArray) -> None:
    for v in range(len(source)):
        target[v] = source[v]


@helper
def _step(
    tree: ChainArrays, task: TaskArrays, x: FloatArray, out: FloatArray, rows: int, damping: float, pull: FloatArray
) -> float:
    """Set `out` to `x + d`, for the d within bounds with the least |J d - e|² / damping + Σ (d - wish)² / ease.

    `pull` has the rows wish and ease. Ties are damped only when alone. Return the goal's squared error to come.
    """
    count, jacobian, matrix = len(x), tree.jacobian, tree.matrix
    d, free, side, y = tree.spare[4], tree.spare[5], tree.spare[6], tree.spare[7]
    for v in range(count):
        d[v], side[v] = 0.0, 2.0 if task.low[v] >= task.high[v] else 0.0
    for _ in range(3 * count + 3):
        for i in range(rows):  # Cholesky's factor of J ease Jᵀ + damping, with the forward substitution.
            y[i] = tree.error[i]
            for v in range(count):
                y[i] -= jacobian[i, v] * (d[v] if side[v] else pull[0, v])
            for j in range(i + 1):
                total = 0.0
                for v in range(count):
                    if not side[v]:
                        total += jacobian[i, v] * jacobian[j, v] * pull[1, v]
                for k in range(j):
                    total -= matrix[i, k] * matrix[j, k]
                if j < i:
                    matrix[i, j] = total / matrix[j, j]
                    y[i] -= matrix[i, j] * y[j]
                else:
                    matrix[i, i] = math.sqrt(
                        max(total, 0.0) + 1e-12 + (damping if i >= tree.tied or rows == tree.tied else 0.0)
                    )
            y[i] /= matrix[i, i]
        for i in range(rows - 1, -1, -1):
            for k in range(i + 1, rows):
                y[i] -= matrix[k, i] * y[k]
            y[i] /= matrix[i, i]
        share, blocker, gain, released = 1.0, -1, 1e-12, -1
        for v in range(count):
            free[v] = pull[0, v]
            for i in range(rows):
                free[v] += pull[1, v] * jacobian[i, v] * y[i]
            if not side[v]:
                room = min(max(free[v], task.low[v] - x[v], -tree.stride[v]), task.high[v] - x[v], tree.stride[v])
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
    for i in range(tree.tied, rows):
        miss = tree.error[i]
        for v in range(count):
            miss -= jacobian[i, v] * d[v]
        left += miss * miss
    for v in range(count):
        out[v] = min(max(x[v] + d[v], task.low[v]), task.high[v])
    return left


@helper
def _restore(tree: ChainArrays, task: TaskArrays, x: FloatArray, rows: int) -> float:
    """Move `x` by the least that zeroes the first `rows` errors, and return the size of what is left."""
    size = math.inf
    for attempt in range(30):
        linearise(tree, task, x)
        ties, goal = _squares(tree, rows)
        before, size = size, math.sqrt(ties + goal)
        if size < _EXACT or attempt == 29 or (attempt > 2 and size > 0.98 * before):
            break
        _step(tree, task, x, x, rows, 0.01 * size * size, tree.even)
    return size


@helper
def _descend(tree: ChainArrays, task: TaskArrays, x: FloatArray, least_gain: float) -> tuple[float, float]:
    """Bring the end nearer until steps gain less than that part of the squared error. Return both errors' sizes."""
    trial = tree.spare[8][: len(x)]
    slip = max(_restore(tree, task, x, tree.tied), _TIED)
    cost, caution, stalls = _squares(tree, task.rows)[1], 0.1, 0
    for _ in range(400):
        if cost < _EXACT * _EXACT or stalls > 2 or caution > 1e12:
            break
        hoped = cost - _step(tree, task, x, trial, task.rows, caution * cost, tree.even)
        holds = _restore(tree, task, trial, tree.tied) <= slip
        gained = cost - _squares(tree, task.rows)[1] if holds else -1.0
        caution = max(caution * (0.3 if gained > 0.7 * hoped else 1.0 if gained > 0.3 * hoped else 4.0), 1e-4)
        if gained > 0 or hoped < least_gain * cost:
            stalls = stalls + 1 if gained < least_gain * cost else 0
        if gained > 0:
            cost = _squares(tree, task.rows)[1]
            _copy(trial, x)
        else:
            linearise(tree, task, x)
    return max(math.sqrt(_squares(tree, task.rows)[0]), _TIED), math.sqrt(cost)


@helper
def _energy(x: FloatArray, weight: FloatArray, rest: FloatArray) -> float:
    total = 0.0
    for v in range(len(x)):
        total += weight[v] * (x[v] - rest[v]) * (x[v] - rest[v])
    return total


@helper
def _relax(
    tree: ChainArrays, task: TaskArrays, x: FloatArray, rows: int, weight: FloatArray, rest: FloatArray
) -> float:
    """Slide towards `rest` along the poses that keep the first `rows` errors zero, and return the H reached."""
    trial, pull = tree.spare[8][: len(x)], tree.pull
    slip = max(1.5 * _restore(tree, task, x, rows), 10 * _EXACT)
    energy, caution = _energy(x, weight, rest), 0.3
    for _ in range(500):
        for v in range(len(x)):
            pull[1, v] = 1 / (weight[v] + caution)
            pull[0, v] = weight[v] * (rest[v] - x[v]) * pull[1, v]
        _step(tree, task, x, trial, rows, 0.0, pull)
        hoped = energy - _energy(trial, weight, rest)
        if hoped < 1e-11 * energy + 1e-18 or caution > 1e6:
            break
        holds = _restore(tree, task, trial, rows) <= slip
        gained = energy - _energy(trial, weight, rest) if holds else -1.0
        caution = max(caution * (0.4 if gained > 0.7 * hoped else 1.0 if gained > 0.3 * hoped else 4.0), 1e-4)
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
    x, aim = tree.spare[9][:count], tree.spare[10][:count]
    stiff, rivals, travel = _energy(tree.even[1], task.weight, tree.even[0]) > 0, 0, 0.0
    best_slip = best_miss = best_energy = math.inf
    for attempt in range(len(seeds) + 1):
        nudged = 0 < attempt <= PERTURBATIONS
        if nudged and (best_miss <= tolerance or travel > 0.01):
            continue
        for v in range(count):
            low, high, middle = task.low[v], task.high[v], task.rest[v] if task.weight[v] else 0.0
            seed = seeds[attempt - 1, v] if attempt else 0.0
            if attempt <= PERTURBATIONS:
                aim[v] = best[v] + seed * 0.04 * min(tree.stride[v], 1e3)
            else:
                half = min((high - low) / 2, 2 * math.pi * tree.stride[v], 1e3)
                aim[v] = min(max(middle, low + half), high - half) + seed * half
            aim[v] = min(max(aim[v], low), high)
            x[v] = best[v] if attempt and tree.looped else aim[v]
        if attempt and tree.looped:  # A leap could land on another assembly of the loops, so walk there.
            _relax(tree, task, x, tree.tied, tree.even[1], aim)
        slip, miss = _descend(
            tree, task, x, 0.02 if attempt > PERTURBATIONS else 1e-3 if len(seeds) > PERTURBATIONS else 1e-12
        )
        for margin, least_gain in ((1.05, 1e-4), (1.0, 1e-12)):  # Only a promising miss is worth refining.
            if len(seeds) > PERTURBATIONS and tolerance < miss < margin * best_miss:
                slip, miss = _descend(tree, task, x, least_gain)
        energy = 0.0
        for v in range(count):
            if attempt > PERTURBATIONS and tree.periodic[v]:
                middle = task.rest[v] if task.weight[v] else 0.0
                turned = x[v] - math.tau * math.floor((x[v] - middle) / math.tau + 0.5)
                x[v] = turned if task.low[v] <= turned <= task.high[v] else x[v]
        if miss <= tolerance and slip <= _TIED:
            rivals += 1
            energy = _relax(tree, task, x, task.rows, task.weight, task.rest) if stiff else 0.0
        miss = max(miss, tolerance)
        nearer = miss < best_miss * (1 - (1e-7 if nudged else 1e-4)) or miss == tolerance < best_miss
        calmer = miss == tolerance and energy < best_energy * (1 - 1e-3)
        if slip < 0.999 * best_slip or (slip <= best_slip and (nearer or calmer)):
            best_slip, best_miss, best_energy = slip, miss, energy
            _copy(x, best)
        if not attempt:
            for v in range(count):
                travel = max(travel, abs(x[v]) / tree.stride[v])
        # A start that needed only a small change is part of a path, and must keep to its branch.
        if rivals and (not stiff or rivals >= _RIVALS or (not attempt and 0 < travel < 0.1)):
            break
    linearise(tree, task, best)
