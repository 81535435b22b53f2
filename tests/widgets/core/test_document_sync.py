"""An edit of a scene is parsed once: by the tool that checks it, or else by the simulation."""

import itertools

import pytest

from sim_backend import formats
from sim_backend.commands.files import Load, Reread
from sim_backend.editing.document import Edit
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.simulator import Simulator
from sim_backend.worker.messages import Reply

SCENE = '<scene format="1"><var name="m" value="1"/><body name="a" mass="$m"/></scene>'


def test_a_tools_edit_goes_out_with_its_model_and_a_later_edit_never_with_a_stale_one(user, write):
    file, bench, sent = write("lab.xml", SCENE), user.window.bench, []
    user.ask(Load(str(file)))
    user.client.sent.connect(lambda it: sent.append(it) if isinstance(it, Reread) else None)
    editor = SceneEditor(bench.documents, user.client.model)

    def set_mass(text):
        with editor.change("Mass") as outline:
            editor.apply(editor.setting(outline["a"], {"mass": text}))

    set_mass("2")
    user.wait(lambda: user.client.model.body["a"].mass == 2)
    assert sent[-1].parsed.model.body["a"].mass == 2
    set_mass("3")
    document = bench.documents.open(file)
    at = document.text.index('"3"') + 1
    bench.documents.apply("Typing", [Edit(document.file, at, at + 1, "4")])
    user.wait(lambda: bench.sync.settled)
    assert (sent[-1].parsed, user.client.model.body["a"].mass) == (None, 4)


@pytest.mark.parametrize(("variables", "reads", "mass"), [({}, 0, 2), ({"m": "5"}, 1, 5)])
def test_the_simulation_reads_again_only_if_it_loaded_the_scene_with_options(
    write, monkeypatch, variables, reads, mass
):
    file, read, calls = write("lab.xml", SCENE), formats.read, []
    texts = {str(file): SCENE.replace('value="1"', 'value="2"')}
    with Simulator() as sim:
        sim.load(str(file), variables=variables)
        monkeypatch.setattr(formats, "read", lambda *args, **options: calls.append(args) or read(*args, **options))
        Reread(texts, parsed=read(file, texts=texts)).execute(sim)
        assert (len(calls), sim.model.body["a"].mass) == (reads, mass)


def test_a_reply_finds_the_frame_that_was_sent_with_it_although_a_newer_one_waits(user, write):
    client, events, seen = user.client, [], []
    user.ask(Load(str(write("lab.xml", SCENE))))
    user.ask("run")
    client.dispatch = events.extend  # The window is busy, while the simulation runs on.
    client.send(Reread({client.model.file: SCENE.replace('"1"/>', '"2"/>')}), lambda _: seen.append(client.frame))
    user.wait(lambda: Frame in map(type, itertools.dropwhile(lambda it: not isinstance(it, Reply), events)))
    del client.dispatch
    client.dispatch(events)
    assert client.model.body["a"].mass == 2
    assert [frame.revision for frame in seen] == [client.last_loaded.revision]
