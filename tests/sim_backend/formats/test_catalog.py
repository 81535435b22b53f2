from pathlib import Path

import pytest

from sim_backend import folders
from sim_backend.formats import library, locate, read
from sim_backend.model.source import LinkworkError


@pytest.fixture
def own_lbr3(home):
    folder = home / "robots" / "lbr3"
    folder.mkdir(parents=True)
    (folder / "lbr3.xml").write_text('<namespace><body name="mine"/></namespace>')
    (folder / "lbr3_conf.xml").write_text("<c><desc> My\n arm </desc></c>")
    (folder / "lbr3.png").touch()
    return folder / "lbr3.xml"


def test_a_robot_is_found_by_name_file_folder_or_conf_file():
    file = folders.BUNDLED_ROBOTS / "rhex" / "rhex.xml"
    assert {locate(it) for it in ("rhex", Path("rhex"), file, str(file.parent), file.with_name("rhex_conf.xml"))} == {
        file
    }


def test_the_users_robot_hides_the_bundled_one_except_in_bundled_scenes(own_lbr3, model):
    assert locate("lbr3") == own_lbr3
    assert list(model('<robot source="lbr3"/>', root="scene").body) == ["lbr3/mine"]
    assert "lbr3/Segment6" in read(locate("dominoes")).model.body


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("dominos", 'Did you mean "dominoes"'),
        ("qqq", "There are: .*rhex"),
        ("amr.xml", 'Did you mean "arm.xml"'),
        ("lone_conf.xml", "not beside it"),
        ("empty", "holds no robot"),
        ("", "Give the name"),
        ("a\0b", "cannot be opened"),
        ("x" * 300, "cannot be opened"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_what_cannot_be_found_says_why(write, tmp_path, monkeypatch, source, cause):
    for name in ("arm.xml", "lone_conf.xml", "empty/notes.txt"):
        write(name, "")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(LinkworkError, match=cause):
        locate(source)


def test_the_library_lists_own_and_bundled_entries_even_broken_ones(own_lbr3):
    own_lbr3.write_text("<broken")
    entries = {entry.name: entry for entry in library()}
    mine = entries["lbr3"]
    assert (mine.file, mine.bundled, mine.description) == (own_lbr3, False, "My arm")
    assert mine.picture == own_lbr3.with_suffix(".png")
    assert (entries["rhex"].kind, entries["dominoes"].kind, entries["dominoes"].bundled) == ("robot", "scene", True)
