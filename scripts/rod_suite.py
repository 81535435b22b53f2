"""Score the rod in the outside suite `cosseratbench`, which the `bench` extra installs.

Run `.venv/bin/python scripts/rod_suite.py [--vary] [EXPERIMENT ...]`. Each experiment has the suite's own
resolution, and Linkwork's usual step. `--vary` adds the suite's other values of each parameter.
"""

import math
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import numpy as np
from cosseratbench import Capability, Trajectory, registry
from cosseratbench.experiment import run
from cosseratbench.scenario import End, EndCondition

import linkwork
from sim_backend.model.rotations import matrices

STEP = 1 / 240
FITTING = 1e-3
"""A body that carries a load or slides at an end weighs this share of its rod."""


def words(values):
    return " ".join(f"{value:.12g}" for value in values)


def surface(name, friction):
    return f'<pmat name="{name}" static_friction="{friction}" dynamic_friction="{friction}" cor="0"/>'


def obstacle_text(index, obstacle):
    if obstacle.kind == "plane":
        if obstacle.normal != (0, 0, 1) or obstacle.point[2]:
            raise NotImplementedError("a plane other than the ground")
        return f'{surface(f"floor{index}", obstacle.friction)}<ground pmat="floor{index}"/>'
    return f"""<body name="drum{index}" dynamical="false" trn="{words(obstacle.center)}">
      <connector name="c" axis="{words(obstacle.axis)}"/>{surface("p", obstacle.friction)}
      <cylinder name="s" radius="{obstacle.radius}" height="{obstacle.length}"/>
      <attach connector="c" shape="s" pmat="p"/>
    </body>"""


def unstretched(rod, count):
    """Return the rod's nodes with each element at its rest length, in the direction in which it starts."""
    nodes = rod.nodes(count)
    if rod.rest_arc_length is None:
        return nodes
    edges = np.diff(nodes, axis=0)
    edges *= rod.length / count / np.linalg.norm(edges, axis=1, keepdims=True)
    return np.vstack([nodes[0], nodes[0] + edges.cumsum(axis=0)])


def end_text(name, rod, end, point, direction):
    """Return the bodies at one end of a rod, and the node that is fixed to them."""
    condition, motion = rod.condition(end), rod.motion(end)
    mass = FITTING * rod.material.density * rod.area * rod.length
    eye = f'<connector name="eye" axis="{words(direction)}"/>'
    light = f'<body name="{name}" trn="{words(point)}" mass="{mass}" inertia="{mass * rod.radius**2}">{eye}'
    node = f'<node connector="{name}/eye" joint="{"lock" if condition is EndCondition.CLAMPED else "ball"}"/>'
    if condition is EndCondition.FREE:
        loaded = any(load.at is end for load in rod.loads)
        return (f"{light}</body>", node) if loaded else ("", f'<node trn="{words(point)}"/>')
    if not (motion and motion.slides_along):
        return f'<body name="{name}" dynamical="false" trn="{words(point)}">{eye}</body>', node
    rail = f'<connector name="rail" axis="{words(motion.slides_along)}"/></body>'
    driver = f'<body name="{name}_driver" dynamical="false" trn="{words(point)}">{rail}'
    return f'{light}{rail}{driver}<slider sock="{name}_driver/rail" plug="{name}/rail"/>', node


def scene_text(scenario, count):
    parts = [f'<gravity accel="{words(scenario.gravity)}"/>']
    parts += (obstacle_text(*it) for it in enumerate(scenario.obstacles))
    # The suite gives PyElastica the same damping in its static cases.
    damping = 2 * scenario.slowest_frequency() if scenario.quasi_static else 0
    for index, rod in enumerate(scenario.rods):
        points, material = unstretched(rod, count), rod.material
        first, start = end_text(f"start{index}", rod, End.START, points[0], points[1] - points[0])
        last, end = end_text(f"end{index}", rod, End.END, points[-1], points[-1] - points[-2])
        poisson = material.youngs_modulus / material.shear_modulus / 2 - 1
        friction = max([rod.friction, *(it.friction for it in scenario.obstacles)])
        nodes = "".join(f'<node trn="{words(point)}"/>' for point in points[1:-1])
        parts.append(f"""{first}{last}{surface(f"skin{index}", friction)}
          <cable_material name="m{index}" density="{material.density}" young="{material.youngs_modulus}"
                          poisson="{poisson}" damping="0"/>
          <cable name="rod{index}" material="m{index}" pmat="skin{index}" radius="{rod.radius}"
                 segment_length="{rod.length}" linear_damping="{damping}" angular_damping="{damping}"
                 self_collision="{scenario.self_contact}">
            {start}{nodes}{end}
          </cable>""")
    return f'<scene up="z">{"".join(parts)}</scene>'


class LinkworkSolver:
    name = "linkwork"
    capabilities = frozenset(Capability) - {Capability.SHEAR}

    def run(self, scenario, *, n_elements, n_frames):
        interval = scenario.duration / (n_frames - 1)
        steps = math.ceil(interval / STEP - 1e-9)
        with tempfile.TemporaryDirectory() as folder, linkwork.Simulation(interval / steps) as sim:
            (file := Path(folder) / "scene.xml").write_text(scene_text(scenario, n_elements))
            sim.load(file)
            rods, driven = self._start(sim, scenario, n_elements)
            frames = [[rod.frame() for rod in rods]]
            for _ in range(n_frames - 1):
                for _ in range(steps):
                    for body, motion in driven:
                        velocity, spin = motion.rates(sim.time + sim.timestep / 2)
                        sim.set(f"{body}.vel", velocity)
                        sim.set(f"{body}.angvel", spin)
                    sim.step()
                frames.append([rod.frame() for rod in rods])
        positions, directors = [], []
        for rod, history in zip(scenario.rods, zip(*frames, strict=True), strict=True):
            axes = np.array([matrices(it.frames) for it in history])
            in_segment = np.einsum("nij,ni->nj", axes[0], rod.directors(n_elements))
            positions.append(np.array([it.points for it in history]))
            directors.append(np.einsum("tnij,nj->tni", axes, in_segment))
        return Trajectory(np.linspace(0, scenario.duration, n_frames), tuple(positions), tuple(directors))

    @staticmethod
    def _start(sim, scenario, count):
        """Stretch and load the rods as they start. Return their states, and each driven body with its motion."""
        states, driven = [], []
        for index, rod in enumerate(scenario.rods):
            nodes = rod.nodes(count)
            if rod.end is not EndCondition.FREE and rod.rest_arc_length:
                sim.set(f"end{index}.trn", nodes[-1])
            for load in rod.loads:
                sim.set(f"{load.at.value}{index}.force", load.force)
            for end, motion in ((end, rod.motion(end)) for end in End if rod.motion(end)):
                driven.append((f"{end.value}{index}" + "_driver" * bool(motion.slides_along), motion))
            states.append(sim.cables.strand(f"rod{index}"))
            states[-1].points["x"] = nodes
        return states, driven


def scores(result):
    """Return a run's scores, and its deepest overlap if it has one."""
    if result.failure or result.missing:
        return f"**{result.failure or 'unsupported'}**"
    texts = [
        f"{key.replace('_', ' ')} {value:.2g}" for key, value in result.metrics.items() if key != "settling_residual"
    ]
    overlap = np.nanmax([0.0, *(result.observations.get(it, 0.0) for it in ("max_penetration", "max_rod_overlap"))])
    return ", ".join(texts + [f"overlap {overlap:.2g} radii"] * bool(overlap))


def main():
    names = [word for word in sys.argv[1:] if word != "--vary"]
    print(f"cosseratbench {metadata.version('cosseratbench')}")
    for name in names or registry.names(registry.EXPERIMENTS):
        experiment = registry.load_experiment(name)
        print(f"`{name}`: {scores(run(experiment, LinkworkSolver()))}", flush=True)
        for parameter in experiment.parameters if "--vary" in sys.argv else ():
            for value in (it for it in parameter.values if it != parameter.default):
                result = run(experiment, LinkworkSolver(), values={parameter.name: value})
                print(f"`{name}` with {parameter.name} {value:g}: {scores(result)}", flush=True)


if __name__ == "__main__":
    main()
