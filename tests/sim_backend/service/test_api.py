import asyncio
import math
import re
import socket
import stat
import subprocess
import sys
from pathlib import Path

import aiohttp
import numpy as np
import pytest
from service_user import eventually, serving

from sim_backend.model.source import LinkworkError
from sim_backend.service.addresses import resolve, running_services

MANUAL = Path(__file__).resolve().parents[3] / "docs" / "service.md"


def test_a_robots_state_lists_every_joint_with_its_properties(service):
    assert [robot["name"] for robot in service.call("GET", "robots")["robots"]] == ["lbr3"]
    robot = service.call("GET", "robots/lbr3")
    axes = [axis for joint in robot["joints"] for axis in joint["axes"]]
    assert [axis["path"] for axis in axes] == [f"lbr3/Joint{number}" for number in range(7)]
    assert axes[1]["spring"] == service.get("Joint1.spring")
    assert robot["base"]["rot"] == pytest.approx([1, 0, 0, 0])


def test_signals_are_written_with_units_and_read_back_in_si(service):
    written = service.call("POST", "signals", {"Joint1.targetpos": "45deg", "domino3.vel": [0, 1, 0]})
    assert written == {"Joint1.targetpos": pytest.approx(math.pi / 4), "domino3.vel": [0, 1, 0]}
    listed = {signal["name"]: signal for signal in service.call("GET", "signals")}
    assert listed["lbr3/Joint1.effort"] == {"name": "lbr3/Joint1.effort", "unit": "N·m", "size": 1, "writable": False}


def test_one_bad_signal_keeps_the_others_from_being_written(service):
    assert service.request("POST", "/api/signals", {"Joint1.targetpos": 0.3, "Joint2.effort": 1})[0] == 400
    assert service.request("POST", "/api/signals", {"Joint1.targetpos": "5mm"})[0] == 400
    assert service.request("PUT", "/api/joints/Joint1", {"pos": "5mm"})[0] == 400
    assert service.get("Joint1.targetpos") == 0


def test_a_joint_follows_a_target_speed_until_it_is_released(service):
    assert service.call("PUT", "joints/Joint0", {"vel": 0.5})["axes"][0]["held"] == "vel"
    assert service.call("POST", "step", {"count": 240}) == {"time": 1.0, "running": False, "timestep": 1 / 240}
    assert service.get("Joint0.vel") == pytest.approx(0.5, rel=0.02)
    assert service.call("DELETE", "joints/Joint0")["axes"][0]["held"] is None


def test_a_ball_joint_takes_its_target_pose_as_a_quaternion():
    with serving("joints") as service:
        service.call("POST", "stop")
        signals = service.call("GET", "signals")
        ball = next(s["name"] for s in signals if s["name"].endswith(".targetpos") and s["size"] == 4).split(".")[0]
        turned = [math.cos(0.2), math.sin(0.2), 0, 0]
        service.call("PUT", f"joints/{ball}", {"pos": turned})
        assert service.get(f"{ball}.pos") == pytest.approx(turned, abs=1e-4)


def test_a_stream_carries_every_step_of_the_chosen_signals(service):
    async def listen():
        async with aiohttp.ClientSession() as session:
            stream = await session.ws_connect(f"{service.root}/api/stream?name=domino0.trn&token={service.token}")
            assert list(await stream.receive_json()) == ["time", *(f"domino0.trn[{index}]" for index in range(3))]
            await stream.send_json({"signals": ["Jiont1.pos"]})
            assert 'Did you mean "Joint1.pos"' in (await stream.receive_json())["error"]
            await stream.send_json({"signals": ["Joint1.pos"]})
            times = (await stream.receive_json())["time"]
            await asyncio.to_thread(service.call, "POST", "step", {"count": 100})
            while len(times) < 101:
                times += (await stream.receive_json())["time"]
            return times

    assert asyncio.run(listen()) == pytest.approx(np.arange(101) / 240)


def test_the_manuals_python_client_works(service):
    code = re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
    assert len([line for line in code.splitlines() if line.strip()]) <= 10
    service.call("POST", "run")
    done = subprocess.run([sys.executable, "-c", code, service.link], capture_output=True, text=True, check=True)
    assert float(done.stdout.split()[-1]) == pytest.approx(math.radians(50), abs=0.02)


def test_a_client_that_never_reads_does_not_hold_up_the_run(service):
    names = [f"domino{number}.{what}" for number in range(10) for what in ("trn", "rot", "vel", "angvel")]
    path = f"/api/stream?token={service.token}&" + "&".join(f"name={name}" for name in names)
    with socket.socket() as idle:
        idle.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        idle.connect(("127.0.0.1", service.port))
        idle.sendall(
            f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
        )
        assert idle.recv(12) == b"HTTP/1.1 101"
        # That is over 6 MB of numbers, which is more than the sockets between the two can hold.
        assert service.call("POST", "step", {"count": 2400})["time"] == pytest.approx(10)


def test_a_service_runs_at_once_is_found_by_its_user_alone_and_leaves_nothing(home):
    with serving("lbr3") as service:
        eventually(lambda: service.get("time") > 0)
        (found,) = running_services()
        assert found.link == service.link
        assert resolve(f"localhost:{service.port}") == resolve(str(service.port)) == found
        assert resolve(f"{service.root}/directory?token=pasted").token == "pasted"
        assert stat.S_IMODE((home / "services" / f"{service.port}.json").stat().st_mode) == 0o600
        with pytest.raises(LinkworkError, match="paste the whole link"):  # Another host is never given this token.
            resolve(f"elsewhere.invalid:{service.port}")
        service.end()
    assert service.process.returncode == 0
    assert not list((home / "services").iterdir())


def test_a_busy_port_gets_a_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [sys.executable, "-P", "-m", "app", "serve", "lbr3", "--port", str(port)]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Port {port} is in use")
