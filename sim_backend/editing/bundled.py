"""Copy-on-write for bundled files. An edit goes to a user's copy, and a robot's copy then hides the original."""

from __future__ import annotations

import contextlib
import shutil
import time
from pathlib import Path

from sim_backend import folders
from sim_backend.editing import storage
from sim_backend.formats import conf_file, read
from sim_backend.formats.storage import output
from sim_backend.formats.storage.installed import EXTRAS, own_extras
from sim_backend.model.names import numbered_names
from sim_backend.model.source import LinkworkError, Problem

_TEXT_ENDINGS = (".xml", ".urdf", ".xacro", ".txt", ".arm", ".py", ".c")


def is_bundled(file: Path) -> bool:
    return any(map(file.is_relative_to, (folders.BUNDLED_ROBOTS, folders.BUNDLED_SCENES, EXTRAS)))


def user_scenes() -> Path:
    return folders.home() / "scenes"


def original(file: Path) -> Path | None:
    """Return the bundled robot's file that a file in the user's robots folder stands in for, if there is one."""
    if not file.is_relative_to(folders.user_robots()):
        return None
    inside = file.relative_to(folders.user_robots())
    return folders.BUNDLED_ROBOTS / inside if (folders.BUNDLED_ROBOTS / inside.parts[0]).is_dir() else None


def user_path(file: Path) -> Path:
    """Return where the user's copy of a bundled robot's file belongs. Any other file gives itself."""
    if not file.is_relative_to(folders.BUNDLED_ROBOTS):
        return file
    return folders.user_robots() / file.relative_to(folders.BUNDLED_ROBOTS)


def user_copy(file: Path) -> Path:
    """Return `user_path`, after copying the robot's whole folder there unless the user already has one of that name."""
    target = user_path(file)
    if target == file:
        return file
    name = file.relative_to(folders.BUNDLED_ROBOTS).parts[0]
    folder = folders.user_robots() / name
    try:
        if not folder.exists():
            with output.scratch_folder(folder.parent) as scratch:  # The library never sees a partial copy.
                for source in (folders.BUNDLED_ROBOTS / name).rglob("*"):
                    if source.is_file():  # Only content is copied, since an installed file may be read-only.
                        copy = Path(scratch, source.relative_to(folders.BUNDLED_ROBOTS))
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(source, copy)
                Path(scratch, name).rename(folder)
    except OSError as error:
        raise LinkworkError(Problem(f"The robot cannot be copied there: {error.strerror}.", str(folder))) from error
    return target


def copy_for_editing(file: Path) -> tuple[dict[Path, Path], list[Path]]:
    """Copy a bundled robot or scene. Return where each of its files now lies, and the folder or file that is new.

    A copy that the user has changed before is never taken for the bundled one, nor overwritten.
    """
    if file.is_relative_to(folders.BUNDLED_SCENES):
        return _copy_scene_plugin(file) if file.suffix == ".py" else _copy_scene(file)
    if file.is_relative_to(EXTRAS):
        if (copy := own_extras() / file.name).exists():
            raise already_owned(file.name)
        storage.write(copy, storage.read(file))
        return {file: copy}, []
    folder = robot_folder(file)
    made = [] if user_path(folder).exists() else [user_path(folder)]
    user_copy(file)
    files = {file, *(it for it in folder.rglob("*") if it.is_file())}
    texts = {it for it in files if it.suffix in _TEXT_ENDINGS}
    confs = {conf_file(it) for it in texts if it.stem == folder.name}
    if any(storage.read(it) != storage.read(user_path(it)) for it in texts | confs):
        raise already_owned(folder.name)
    return {it: user_path(it) for it in files | confs}, made


def already_owned(name: str) -> LinkworkError:
    return LinkworkError(f'This is the bundled "{name}", and you have changed a copy of it. Open yours to edit it.')


def drop_if_unchanged(copy: Path) -> None:
    """Delete a copy, as `copy_for_editing` names it, if it holds nothing that the bundled one does not."""
    source = original(copy) or folders.BUNDLED_SCENES / copy.name
    with contextlib.suppress(OSError):  # A copy that stays does no harm.
        files = [it for it in (copy, *copy.rglob("*")) if it.is_file()]
        if all(it.read_bytes() == (source / it.relative_to(copy)).read_bytes() for it in files):
            shutil.rmtree(copy) if copy.is_dir() else copy.unlink()


def restore(folder: Path) -> Path:
    """Let a bundled robot show again. The user's copy is set aside, not deleted, and its new place returned."""
    stamp = time.strftime("%Y-%m-%d %H.%M.%S")
    aside = _unused(folders.home() / "replaced", f"{folder.name} {stamp}", "") / folder.name
    try:
        aside.parent.mkdir(parents=True)
        shutil.move(folder, aside)
    except OSError as error:
        raise LinkworkError(Problem(f"Your copy cannot be set aside: {error.strerror}.", str(folder))) from error
    return aside


def robot_folder(file: Path) -> Path:
    """Return the folder of the library's robot, bundled or the user's, that holds a file."""
    robots = folders.BUNDLED_ROBOTS if is_bundled(file) else folders.user_robots()
    return robots / file.relative_to(robots).parts[0]


def _unused(folder: Path, stem: str, ending: str) -> Path:
    names = numbered_names(stem)
    return next(path for name in names if not (path := folder / (name + ending)).exists())


def demonstration_table(scene: Path) -> Path | None:
    """Return the table that a bundled scene, or a copy of it, invites the user to play."""
    table = scene.with_suffix(".csv")
    return table if table.is_file() and (folders.BUNDLED_SCENES / table.name).is_file() else None


def _copy_scene(file: Path) -> tuple[dict[Path, Path], list[Path]]:
    copy = _unused(user_scenes(), file.stem, file.suffix)
    moves = {file: copy}
    for needed in {*map(Path, read(file).dependencies), demonstration_table(file) or file} - {file}:
        if needed.is_relative_to(folders.BUNDLED_SCENES):
            place = user_scenes() / needed.relative_to(folders.BUNDLED_SCENES)
            if not place.exists():
                storage.write(place, needed.read_bytes())
            if needed.suffix == ".py" and storage.read(place) == needed.read_bytes():
                moves[needed] = place
    storage.write(copy, file.read_bytes())
    return moves, [copy]


def _copy_scene_plugin(file: Path) -> tuple[dict[Path, Path], list[Path]]:
    """A plug-in runs only from beside its scene, so the scene is copied too. That copy is kept even if unchanged."""
    if storage.read(user_scenes() / file.name) not in (None, file.read_bytes()):
        raise already_owned(file.name)
    scenes = (it for it in sorted(folders.BUNDLED_SCENES.glob("*.xml")) if f'"{file.stem}"' in it.read_text("utf-8"))
    return _copy_scene(next(scenes, file))[0], []
