"""An action is one record, from which its menu item, its toolbar button and its line of help are all made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

MenuName = Literal["File", "Edit", "Add", "Simulation", "View", "Window", "Help"]
Live = str | Callable[[], str]


@dataclass(frozen=True)
class Action:
    """Describes a menu item, its toolbar button and its shortcuts."""

    name: str
    text: Live
    run: Callable[[], object] = lambda: None
    menu: MenuName = "View"
    group: str = ""
    """Actions of one group stand together, between separators."""
    icon: Live = ""
    """The icon is named as in Material Design Icons."""
    shortcuts: tuple[str, ...] = ()
    help: str = ""
    toolbar: Literal["", "icon", "text"] = ""
    """This says whether the action has a toolbar button, and whether that shows its text."""
    button_text: Live = ""
    """The button shows this in place of a `text` that is too long."""
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    choices: Callable[[], Sequence[Action]] | None = None
    """An action with choices is a submenu, which is filled whenever it opens."""
    repeats: bool = False
    """A repeating action runs again and again while its shortcut is held."""


def now(value: Live) -> str:
    return value if isinstance(value, str) else value()


def literal(text: str) -> str:
    """Return a user's text as a menu or button must be given it, since they take `&` for a mnemonic."""
    return text.replace("&", "&&")
