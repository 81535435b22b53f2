"""What is selected, by path. The view and every panel share one, and it has no Qt in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sim_backend.model.scene import Model


class Selection:
    """The selected paths, which the view and every panel share."""

    def __init__(self) -> None:
        self._paths: tuple[str, ...] = ()
        self._watchers: list[Callable[[], None]] = []
        self.in_text: Callable[[str], bool] = lambda _path: False
        """This hook says whether a path names something that only the text has, such as a material."""

    @property
    def paths(self) -> tuple[str, ...]:
        return self._paths

    def watch(self, changed: Callable[[], None]) -> None:
        self._watchers.append(changed)

    def set(self, paths: Iterable[str]) -> None:
        chosen = tuple(dict.fromkeys(path for path in paths if path))
        if chosen != self._paths:
            self._paths = chosen
            for changed in self._watchers:
                changed()

    def keep_within(self, model: Model) -> None:
        """Forget whatever the model no longer holds."""
        tables = (
            model.body,
            model.joint,
            model.axis,
            model.connector,
            model.robot,
            model.sensor,
            model.cable,
            model.wire,
        )
        self.set(path for path in self._paths if any(path in table for table in tables) or self.in_text(path))

    def toggle(self, path: str) -> None:
        self.set([it for it in self._paths if it != path] if path in self._paths else [*self._paths, path])

    def body(self, model: Model) -> str | None:
        """Return the body that stands for the first selected thing: a joint's moving side, or a robot's base."""
        path = next(iter(self._paths), "")
        if joint := model.joint.get(path) or model.joint_of_axis.get(path):
            return model.ends(joint)[1]
        if path in model.connector:
            return model.connector[path].body
        if path in model.robot:
            return model.robot[path].root or None
        return path if path in model.body else None
