"""The outline that an edit leaves behind, which takes its nodes from the reading that checked the edit."""

from sim_backend.editing.scene import outline

PARTS = """
  <robot name="arm" source="lbr3"/>
  <camera name="eye"/>
  <for var="i" begin="0" end="2">
    <body name="post$i" trn="$i 1 0"><connector name="c"/><attach connector="c" camera="eye"/></body>
  </for>
  <body name="cart"><connector name="c"/></body>
  <slider name="rail" sock="post0/c" plug="cart/c" range="0 1"/>
"""


def described(tree):
    return [
        (path, it.tag, it.element, it.parent and it.parent.path, it.via, it.written, it.values)
        for path, it in tree.nodes.items()
        if not path.startswith("arm/")
    ], list(tree.nodes)


def test_an_edit_expands_the_scene_once_and_leaves_the_outline_that_its_text_gives(opened, monkeypatch):
    editor, tags, expand = opened(PARTS), [], outline.expand
    with editor.change("Move") as before:
        monkeypatch.setattr(outline, "expand", lambda *given: tags.append(given[2]) or expand(*given))
        editor.apply(editor.setting(before["cart"], {"trn": "0 2 0"}))
    kept = editor.outline
    assert "scene" not in tags
    assert kept["cart"]["trn"] == (0, 2, 0)
    assert described(kept) == described(outline.Outline(editor.documents, editor.model))
    editor.documents.undo()
    assert editor.outline["cart"]["trn"] == (0, 0, 0)
