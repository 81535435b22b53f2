"""Whatever is done with the mouse, the text stays readable, and undo gives back the very bytes."""

import random
from collections import Counter

import pytest

from sim_backend import formats
from sim_backend.editing.scene import adding, copying, deleting, joining, naming, properties, transforms
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.editing.scene.unrolling import unroll
from sim_backend.formats.elements import ELEMENTS
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.source import LinkworkError

EMPTY = '<scene format="1" up="z"/>'
UNTIDY = """\ufeff<?xml version='1.0' encoding='utf-8'?>
<!-- Größe -->
<scene unit_rotation='deg'>
\t<ground/><planner kind='rrt'/>
\t<cable_material name='hose' young='20MPa'/>
\t<module name='peg'><body name='b' trn='0 0.5 0'><connector name='c'/></body></module>
\t<attr unit_length='mm' mass='2'/>
\t<box name='tile' size='20 70 6'/>
\t<body name='post'
\t      trn='0 350 0' dynamical='false' colour='red'><connector name='c'/><attach connector='c' shape='tile'/></body>
\t<for var='i' end='2'>
\t\t<body name='d$i' trn='100*$i 35 0'><connector/><attach connector='connector' shape='tile'/></body></for>
\t<import name='peg' path='peg' trn='0 0 500'/>
\t<hinge><link name='sock' path='../post/c'/><link name='plug' path='../peg/b/c'/></hinge> <!-- a gate -->
\t<cable name='feed' material='hose' radius='5' segment_length='100'>
\t\t<node connector='post/c'/><node trn='500 350 0'/></cable>
\t<robot source='crane' trn='-1000 0 0'/>
</scene>""".replace("\n", "\r\n")
VALUES = ("1", "0.25", "-3", "2*pi", "15mm", "", "true", "false", "x", "0", '<&">')


def edits(editor, dice):
    outline, model = editor.outline, editor.model
    nodes = [node for node in outline.nodes.values() if node.path and not outline.is_foreign(node)] or [outline.root]
    node, bodies = dice.choice(nodes), list(model.body) or [""]
    some = [it.path for it in dice.sample(nodes, min(len(nodes), dice.randint(1, 2)))]
    spec = dice.choice(ELEMENTS[node.tag].attributes or ELEMENTS["body"].attributes[:1])

    def point():
        return tuple(round(dice.uniform(-1, 1), 3) for _ in range(3))

    def pose():
        return Pose(point(), axis_angle(point(), dice.uniform(-3, 3)))

    def spot():
        return SurfacePoint(dice.choice(bodies), point(), (0.0, 1.0, 0.0))

    kind = dice.choice(("hinge", "slider", "balljoint", "fixjoint", "spring", "universaljoint"))
    texts = [dice.choice(VALUES) for _ in range(properties.count_of(spec))]
    attaches = [it.path for it in nodes if it.tag == "attach"][:2]
    return {
        "add": lambda: adding.add_primitive(editor, dice.choice(adding.PRIMITIVES), point()),
        "device": lambda: adding.add_device(editor, dice.choice(("light", "camera")), pose()),
        "move": lambda: transforms.move(editor, some, pose(), {}),
        "rename": lambda: naming.rename(editor, node.path, dice.choice(("a", "c", "tile", "shape", "wood", "größe"))),
        "delete": lambda: deleting.delete(editor, some),
        "repeat": lambda: copying.repeat(editor, some, [pose(), pose()]),
        "paste": lambda: copying.paste(editor, copying.copy(outline, some), into=node.path),
        "expand": lambda: unroll(editor, dice.choice([it for it in nodes if it.via] or nodes).path),
        "set": lambda: (
            spec in ELEMENTS[node.tag].attributes and properties.set_value(editor, [node.path], spec.name, texts)
        ),
        "paint": lambda: properties.set_colour(editor, attaches, "#123456"),
        "material": lambda: properties.set_target(editor, attaches, "pmat", dice.choice(list(adding.MATERIALS))),
        "ground": lambda: properties.set_scene_element(editor, "ground", dice.choice(({}, None))),
        "join": lambda: joining.join(editor, kind, spot(), spot(), (0.0, 0.0, 1.0), {}, dice.choice(("slide", "face"))),
        "keep": lambda: transforms.keep_pose(editor, {dice.choice(bodies): pose()}, dict.fromkeys(model.axis, 0.1)),
    }


@pytest.mark.parametrize("seed", range(10))
def test_any_sequence_of_edits_stays_readable_and_undoes_to_the_original_bytes(opened, seed):
    editor, dice, made = opened(UNTIDY if seed % 3 else EMPTY), random.Random(seed), Counter()
    scene, documents = editor.scene, editor.documents
    original, texts = scene.path.read_bytes(), [scene.text]
    for _ in range(30):
        name, edit = dice.choice(list(edits(editor, dice).items()))
        try:
            edit()
        except LinkworkError:
            assert scene.text == texts[-1], f"a refused {name} has left a trace"
        if scene.text != texts[-1]:
            made[name] += 1
            texts.append(scene.text)
            reading = formats.read(scene.path, texts=documents.texts())
            assert reading.model, (name, reading.problems)
    assert made.total() >= 10, "too many edits were refused for this to show anything"
    documents.save(scene)
    for text in reversed(texts):
        while scene.text != text:
            assert documents.undo()
    while documents.undo():
        pass
    documents.save(scene)
    assert scene.path.read_bytes() == original
