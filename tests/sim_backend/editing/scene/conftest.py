import pytest

from sim_backend import formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.editor import SceneEditor


@pytest.fixture
def opened(write):
    """Open a scene's text, or the parts to put in one, and return its editor."""

    def opened(text="", name="scene.xml"):
        whole = text if "<scene" in text else f'<scene format="1">\n  <ground/>\n{text}\n</scene>\n'
        reading = formats.read(write(name, whole))
        assert reading.model, reading.problems
        editor = SceneEditor(Documents(), reading.model)
        editor.scene = editor.documents.open(reading.file)
        return editor

    return opened
