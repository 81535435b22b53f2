"""Time a lidar's scan beside pybullet's `rayTestBatch`, and the maze with every sample read.

Run `scripts/benchmark sensors`.
"""

import statistics
import time

import numpy as np
import pybullet
from _figures import report

import linkwork
from sim_backend.model.pose import rotation_matrix
from sim_backend.model.shapes import Box
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.order import SUBSYSTEMS
from sim_backend.runtime.subsystems.sensing import Sensing

ROUNDS = 5
LIDAR, CAMERA = "scout/lidar", "scout/camera"


def walls_in_pybullet(model):
    """Give pybullet the fixed boxes alone, while our rays also test the ground and the robot."""
    pybullet.connect(pybullet.DIRECT)
    for body in (body for body in model.bodies if not body.dynamical):
        for shape in (shape for shape in body.shapes if isinstance(shape.geometry, Box)):
            pose, half = body.pose @ shape.pose, np.divide(shape.geometry.size, 2)
            box = pybullet.createCollisionShape(pybullet.GEOM_BOX, halfExtents=half)
            pybullet.createMultiBody(0, box, basePosition=pose.trn, baseOrientation=np.roll(pose.rot, -1))


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def scans(sim):
    """Each scan is of another moment of the run, and includes placing every solid and adding the noise."""
    lidar, sensing, ours, theirs, differences = (
        sim._simulator.model.sensor[LIDAR],
        sim._simulator.subsystem(Sensing),
        [],
        [],
        [],
    )
    walls_in_pybullet(sim._simulator.model)
    for _ in range(200):
        sim.advance(0.1)
        seconds, ranges = timed(lambda: sim.get(f"{LIDAR}.ranges"))
        pose = sensing.sample(lidar).motion.pose
        starts = [pose.trn] * lidar.samples
        ends = (pose.trn + lidar.max * lidar.directions() @ rotation_matrix(pose.rot).T).tolist()
        peer, hits = timed(lambda starts=starts, ends=ends: pybullet.rayTestBatch(starts, ends))
        ours.append(seconds)
        theirs.append(peer)
        differences.append(ranges - [lidar.max * hit[2] for hit in hits])
    assert np.median(np.abs(differences)) < lidar.noise + 2e-3, "the two must measure the same walls"
    mine, peer = statistics.median(ours) * 1e6, statistics.median(theirs) * 1e6
    report("A scan of 360 rays", f"{mine:.0f} µs", f"`rayTestBatch`, {peer:.0f} µs", mine / peer, at_most=1)


def run(sim, seconds):
    for step in range(round(seconds / sim.timestep)):
        if step % 8 == 0:
            sim.image(CAMERA)
        if step % 24 == 0:
            sim.get(f"{LIDAR}.ranges")
        sim.step()


def maze(sim):
    model = sim._simulator.model
    lidar, camera = model.sensor[LIDAR], model.sensor[CAMERA]
    assert (sim.timestep, lidar.samples, lidar.rate, camera.width, camera.height, camera.rate) == (
        1 / 240,
        360,
        10,
        160,
        120,
        30,
    )
    sim.reset()
    speed = statistics.median(4 / timed(lambda: run(sim, 4))[0] for _ in range(ROUNDS))
    report("`maze`, with every scan and picture read", f"{speed:.1f} s a second", "Real time", speed, at_least=5)


def unread():
    """The robot stands still, so its steps are cheap and the sensors' share of them is large."""
    times = {}
    for _ in range(ROUNDS):
        for subsystems in (SUBSYSTEMS, tuple(it for it in SUBSYSTEMS if it is not Sensing)):
            with Simulator(subsystems=subsystems, sleeping=False) as sim:
                sim.load("scout")
                sim.tick(last=False)
                seconds, _ = timed(lambda sim=sim: [sim.tick(last=False) for _ in range(2400)])
                times.setdefault(subsystems, []).append(seconds / 2400 * 1e6)
    ours, bare = map(statistics.median, times.values())
    report("A step of `scout`, with no sensor read", f"{ours:.1f} µs", f"Without sensors, {bare:.1f} µs", ours / bare)


def main():
    with linkwork.Simulation() as sim:
        sim.load("maze")
        scans(sim)
        maze(sim)
    unread()


if __name__ == "__main__":
    main()
