"""How long a robot takes to load: first against second time, and against its number of bodies.

Run `.venv/bin/python benchmarks/loading.py [FILE]`. Without a file it loads the Panda. Times are of the processor,
so that other programs disturb them little.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _figures import report

import linkwork

SIZES = (100, 200, 500, 1000)
ROUNDS = 3
LINK = """<link name="{name}"><inertial><mass value="1"/><inertia ixx="0.01" iyy="0.01" izz="0.01"/></inertial>
<visual><geometry><box size="0.1 0.1 0.1"/></geometry></visual>
<collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision></link>
<joint name="to_{name}" type="{kind}"><parent link="{parent}"/><child link="{name}"/><origin xyz="{xyz}"/></joint>"""


def seconds_to_load(source):
    with linkwork.Simulation() as sim:
        start = time.process_time()
        sim.load(source)
        return time.process_time() - start


def in_new_process(source, home):
    """Nothing is left in memory from an earlier load, so only the cache on disk can help."""
    command = [sys.executable, __file__, "--once", source]
    return float(subprocess.check_output(command, env=os.environ | {"LINKWORK_HOME": home}))


def arms(bodies):
    """Return a URDF of arms that stand in rows, each of ten links on hinges and fixed joints in turn."""
    parts = []
    for index in range(bodies):
        arm, step = divmod(index, 10)
        parent, xyz = (f"l{index - 1}", "0 0 0.15") if step else ("floor", f"{arm % 10} {arm // 10} 0.1")
        parts.append(LINK.format(name=f"l{index}", kind=("continuous", "fixed")[step % 2], parent=parent, xyz=xyz))
    return f'<robot name="arms"><link name="floor"/>{"".join(parts)}</robot>'


def main(source):
    firsts, seconds = [], []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as home:
            firsts.append(in_new_process(source, home))
            seconds.append(in_new_process(source, home))
    first, second = min(firsts), min(seconds)
    work = f"A second load of `{Path(source).name}`"
    report(work, f"{second:.3f} s", f"The first, {first:.3f} s", second / first, at_most=1 / 3)

    with tempfile.TemporaryDirectory() as folder:
        os.environ["LINKWORK_HOME"] = folder
        file, costs = Path(folder, "arms.urdf"), []
        for size in SIZES:
            file.write_text(arms(size))
            took = min(seconds_to_load(file) for _ in range(ROUNDS))
            costs.append(took / size)
    smallest = f"Among {SIZES[0]}, {1000 * costs[0]:.2f} ms"
    for size, cost in zip(SIZES[1:], costs[1:], strict=True):
        report(f"Loading one body among {size}", f"{1000 * cost:.2f} ms", smallest, cost / costs[0], at_most=1.5)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--once"]:
        print(seconds_to_load(sys.argv[2]))
    else:
        main(sys.argv[1] if sys.argv[1:] else "panda")
