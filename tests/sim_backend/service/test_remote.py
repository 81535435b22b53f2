import math

import numpy as np
import pytest
from service_user import eventually

from sim_backend.commands.console import Console
from sim_backend.commands.files import Load, Reread
from sim_backend.commands.session import Inputs, Serve
from sim_backend.model.pose import rotate
from sim_backend.runtime.frames import Frame
from sim_backend.service.addresses import Address
from sim_backend.service.remote import RemoteClient
from sim_backend.worker import messages as m
from sim_backend.worker.mailbox import SAMPLE_BYTES, Mailbox


class Guest:
    def __init__(self, service, token=None):
        self.client = RemoteClient(Address("127.0.0.1", service.port, token or service.token))
        self.events = []

    def newest(self, kind, **fields):
        self.events += self.client.poll()
        fitting = (e for e in reversed(self.events) if isinstance(e, kind))
        return next((e for e in fitting if all(getattr(e, name) == value for name, value in fields.items())), None)

    def ask(self, command):
        number = self.client.send(Console(command) if isinstance(command, str) else command)
        return eventually(lambda: self.newest(m.Reply, id=number))


@pytest.fixture
def guests(service):
    made = []
    yield lambda **options: made.append(Guest(service, **options)) or made[-1]
    for guest in made:
        guest.client.close()


def test_a_second_process_connects_and_topples_the_dominoes(guests):
    guest = guests()
    for line in ("set Joint1.targetpos 50deg", "step 720", "set Joint0.targetpos -90deg", "step 1800"):
        assert guest.ask(line).ok
    model, frame = guest.newest(m.Loaded).model, guest.newest(Frame)
    ups = [rotate(tuple(frame.poses[model.body_index[f"domino{n}"], 3:]), (0, 1, 0))[1] for n in range(10)]
    assert max(ups) < math.cos(math.radians(45))


def test_the_link_reaches_no_file(guests, home):
    guest = guests()
    for command in (Load("rhex"), "save", "load rhex", Reread({}), Serve(None)):
        assert "over the network" in guest.ask(command).text
    assert list(guest.newest(m.Loaded).model.robot) == ["lbr3"]


def test_a_table_is_read_by_the_client_and_played_by_the_service(guests, service, write):
    table = write("move.csv", "time,Joint2 [deg]\n0,0\n0.1,5\n")
    assert guests().ask(f"play {table}").ok
    assert service.get("Joint2.targetpos") == pytest.approx(math.radians(5))
    assert "no file" in guests().ask(f"play {table}x").text


def test_a_dropped_link_zeroes_its_own_inputs_and_no_others(guests, service):
    leaving, staying = guests(), guests()

    def held(*who):
        for guest, key in who:
            guest.client.send(Inputs({key: 1.0}))
        return tuple(service.call("GET", "signals?name=key.up&name=key.a").values())

    eventually(lambda: held((leaving, "key.up"), (staying, "key.a")) == (1, 1))
    leaving.client.close()
    eventually(lambda: held((staying, "key.a")) == (0, 1))
    eventually(lambda: held() == (0, 0))


def test_a_wrong_token_is_named_as_the_cause(guests):
    guest = guests(token="wrong")
    assert "refused the token" in eventually(lambda: guest.newest(m.Died)).reason


def test_a_mailbox_that_nobody_empties_keeps_replies_and_only_the_newest_samples():
    mailbox = Mailbox(lambda: None)
    mailbox.post(m.Reply(1, True))
    for number in range(100):
        mailbox.post(m.Samples(("a",), np.full((2**14, 2), number, float)))
    reply, *samples = mailbox.take()
    assert reply.id == 1
    assert sum(batch.rows.nbytes for batch in samples) <= SAMPLE_BYTES
    assert [batch.rows[0, 0] for batch in samples] == list(range(100 - len(samples), 100))
