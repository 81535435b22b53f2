"""A real Dask cluster of separate processes on loopback."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time

import pytest
from study_scenes import CRANK, MOODY, MOODY_PLUGIN, held_plugin

import linkwork
from sim_backend.model.studies import Study
from sim_backend.studies.plan import make_plan
from sim_backend.studies.shipment import pack

distributed = pytest.importorskip("distributed")
STUDY = {"vary": ["arm=0.1:0.3:10", "mode=4,1"], "measure": "torque=final(drive.effort)", "seconds": 0.1, "trust": True}


class Cluster:
    def __init__(self, stack, folder):
        self._stack, self._folder = stack, folder
        file = folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", file, "--dashboard-address", "127.0.0.1:0")
        while not (file.exists() and file.read_text().endswith("}")):
            time.sleep(0.05)
        self.address = json.loads(file.read_text())["address"]

    def _start(self, kind, *options, **environment):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", "--host", "127.0.0.1", "--no-dashboard"]
        environment = os.environ | {"LINKWORK_HOME": str(self._folder), "TMPDIR": str(self._folder)} | environment
        process = subprocess.Popen([*command, *options], cwd=self._folder, env=environment, stderr=subprocess.DEVNULL)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process

    def add_worker(self, **environment):
        options = ("--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0")
        return self._start("worker", self.address, *options, **environment)

    def wait_for(self, workers):
        with distributed.Client(self.address) as client:
            client.wait_for_workers(workers, timeout=90)


@pytest.fixture
def cluster(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory.mktemp("cluster"))


def test_a_cluster_gives_the_local_table_though_a_worker_is_killed_and_refuses_another_version(
    cluster, write, tmp_path
):
    doomed, _ = cluster.add_worker(), cluster.add_worker()
    scene, local, remote = write("scene.xml", MOODY), tmp_path / "local.csv", tmp_path / "remote.csv"
    write("moody.py", held_plugin(remote, 8, gate := write("gate", "")))
    linkwork.study(scene, **STUDY, out=local, jobs=1)
    cluster.wait_for(2)
    rows_at_death, over = [], threading.Event()

    def kill_half_way():
        while not over.wait(0.005) and not rows_at_death:
            if remote.exists() and (rows := remote.read_text().count("\n") - 1) >= 8:
                doomed.kill()
                gate.unlink()
                rows_at_death.append(rows)

    (killer := threading.Thread(target=kill_half_way)).start()
    try:
        linkwork.study(scene, **STUDY, out=remote, cluster=cluster.address)
    finally:
        over.set()
        killer.join()
    assert rows_at_death[0] < 20
    assert remote.read_bytes() == local.read_bytes()

    metadata = write("other/linkwork-9.9.dist-info/METADATA", "Metadata-Version: 2.1\nName: linkwork\nVersion: 9.9\n")
    cluster.add_worker(PYTHONPATH=str(metadata.parents[1]))
    cluster.wait_for(2)
    with pytest.raises(linkwork.LinkworkError, match=r"has Linkwork 9\.9"):
        linkwork.study(scene, **STUDY, cluster=cluster.address)


@pytest.mark.parametrize("opened", ["robots/crank.xml", "cell/scene.xml"])
def test_a_shipment_loads_after_the_originals_have_gone(write, tmp_path, opened):
    robot, conf = write("robots/crank.xml", CRANK), write("robots/crank_conf.xml", "<conf><desc>Mine</desc></conf>")
    write("cell/scene.xml", f'<scene><robot source="{robot}"/></scene>')
    study = Study(vary={"rod": "150,200"}, measures={"x": "max(piston.pos)"}, seconds=0.1)
    shipment = pack(make_plan(tmp_path / opened, study))
    robot.unlink()
    conf.unlink()
    assert any(b"Mine" in content for content in shipment.files.values())
    with linkwork.Simulation() as sim:
        sim.load(shipment.unpack(tmp_path / "worker"))
        assert "crank/piston.pos" in sim.signals()


def test_a_plug_in_is_not_sent_without_consent(write):
    write("moody.py", MOODY_PLUGIN)
    study = Study(vary={"arm": "1,2"}, measures={"x": "max(drive.pos)"}, seconds=0.1)
    with pytest.raises(linkwork.LinkworkError, match="not agreed"):
        pack(make_plan(write("scene.xml", MOODY), study))
