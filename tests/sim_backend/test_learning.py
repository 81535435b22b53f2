import functools
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import linkwork

WHEELS = {"left.targetvel": (-8, 8), "right.targetvel": (-8, 8)}


def progress(sim):
    return sim.get("chassis.vel[0]")


scout = functools.partial(linkwork.make_env, "scout", WHEELS, reward=progress, period=0.05)


@pytest.mark.parametrize("observations", [["front.range", "imu.gyro"], ["camera", "lidar.ranges"]])
def test_it_passes_gymnasiums_checker(observations):
    with scout(observations) as env, pytest.warns(UserWarning, match="symmetric and normalized") as warned:
        check_env(env)
    assert all("symmetric" in str(it.message) for it in warned)


def test_actions_override_the_robots_controller_and_are_clipped_and_an_episode_ends_on_time():
    with scout(["left.vel"], max_seconds=0.5, terminated=lambda sim: sim.get("chassis.trn[0]") > 0.05) as env:
        env.reset()
        steps = [env.step([20, 20]) for _ in range(10)]
    assert steps[-1][0] == pytest.approx([8], abs=0.05)
    assert steps[-1][1] == pytest.approx(8 * 0.032, rel=0.02)
    assert [it[3] for it in steps] == [False] * 9 + [True]
    assert (steps[0][2], steps[-1][2]) == (False, True)


def test_a_seed_repeats_an_episode_bit_for_bit_and_another_gives_other_noise_and_another_start():
    def scatter(sim, random):
        sim.set("chassis.trn[0]", random.uniform(-1, 1))

    def episode(seed):
        return np.array([env.reset(seed=seed)[0], *(env.step([3, 5])[0] for _ in range(5))])

    with scout(["imu.gyro[0]", "chassis.trn[0]"], on_reset=scatter) as env:
        first, other, again = episode(1), episode(2), episode(1)
    assert np.array_equal(first, again)
    assert (first[0] != other[0]).all()


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vectorised_copies_match_a_single_one_and_reset_themselves(mode):
    actions = np.array([[2, 2], [6, -6]], np.float32)
    with scout(["imu.gyro", "left_encoder.ticks"], max_seconds=0.1) as env:
        options = {"context": "spawn"} if mode == "async" else {}
        spec = env.spec
        spec.kwargs["reward"] = lambda sim: sim.time
        many = gymnasium.make_vec(spec, 2, mode, vector_kwargs=options)
        many.reset(seed=7)
        results = [many.step(actions) for _ in range(3)]
        many.close()
        env.reset(seed=8)
        assert np.array_equal(env.step(actions[1])[0], results[0][0][1])
    assert results[1][3].all()
    assert (results[2][0][:, 3] == 0).all()


@pytest.mark.parametrize(
    ("actions", "observations", "message"),
    [
        (["front.range"], ["time"], "cannot be an action"),
        ({"left.targetvel": (1, -1)}, ["time"], "low below high"),
        (WHEELS, "time", "list of at least one"),
        (WHEELS, ["frnt.range"], "Did you mean"),
    ],
)
def test_a_bad_argument_is_explained(actions, observations, message):
    with pytest.raises(linkwork.LinkworkError, match=message):
        linkwork.make_env("scout", actions, observations, progress)


def test_without_gymnasium_the_error_gives_the_command_that_adds_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    monkeypatch.delitem(sys.modules, "sim_backend.learning.environment", raising=False)
    with pytest.raises(linkwork.LinkworkError, match="pip install"):
        scout(["time"])
