"""The streaming rainflow counter, against the standard's own example and a plain count of the whole history."""

import copy
import itertools
import math

import numpy as np
import pytest

from sim_backend.fatigue.counter import CycleCounter


def counted(samples, exponent, gate=1e-2, rated=1.0):
    counter = CycleCounter(np.ones(1), np.full(1, gate))
    for index, sample in enumerate(samples):
        counter.next_sample()[0] = sample
        counter = copy.deepcopy(counter) if index == 100 else counter
    return [it[0] for it in counter.totals(np.full((1, 2), rated), np.full(1, exponent))]


def repeating_ranges(history):
    """Count as ASTM E1049 5.4.5 does for a repeating history: from the highest peak round to it again."""
    top = int(np.argmax(history))
    loop = [*history[top:], *history[: top + 1]]
    turns = [b for a, b, c in zip(loop, loop[1:], loop[2:], strict=False) if (b - a) * (c - b) < 0]
    stack, ranges = [], []
    for value in (loop[0], *turns, loop[-1]):
        stack.append(value)
        while len(stack) >= 3 and abs(stack[-1] - stack[-2]) >= abs(stack[-2] - stack[-3]):
            ranges.append(abs(stack[-2] - stack[-3]))
            del stack[-3:-1]
    return np.array(ranges)


def test_the_history_of_astm_e1049_has_ranges_of_3_4_7_and_9():
    cycles, largest, equivalent = counted([(0, 0, it) for it in (-2, 1, -3, 5, -1, 3, -4, 4, -2)], 2, gate=0.1)
    assert (cycles[1], largest[1], equivalent[1]) == pytest.approx((4, 9, 9 + 16 + 49 + 81), rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_random_history_does_the_damage_of_a_count_of_all_of_it(seed):
    history = np.random.default_rng(seed).normal(size=600).cumsum() / 10
    ranges = repeating_ranges(history.tolist())
    cycles, largest, equivalent = counted([(0, 0, it) for it in history], 3)
    assert largest[1] == pytest.approx(np.ptp(history))
    assert cycles[1] == pytest.approx((ranges >= 1e-2).sum(), abs=1)
    assert equivalent[1] == pytest.approx((ranges**3).sum(), rel=0.02)


def test_a_swing_that_dies_away_loses_no_cycle():
    history = [(-0.97) ** i for i in range(80)]
    cycles, _, equivalent = counted([(0, 0, it) for it in history], 2)
    assert cycles[1] == 40
    assert equivalent[1] == pytest.approx((repeating_ranges(history) ** 2).sum(), rel=0.02)


def test_a_bend_of_constant_size_that_goes_round_is_a_full_reversal_each_turn():
    angles = np.linspace(0, 5 * math.tau, 5 * 72 + 1)
    cycles, largest, _ = counted([(math.cos(it), math.sin(it), 0) for it in angles], 2)
    assert (cycles[0], largest[0], cycles[1]) == pytest.approx((5, 2, 0))


def test_a_tremor_below_the_gate_is_not_counted():
    assert counted([(it, 0, it) for it in itertools.islice(itertools.cycle((0, 0.009)), 99)], 2)[0].tolist() == [0, 0]
