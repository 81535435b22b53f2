"""An action is one record, from which its menu item, its toolbar button and its line of help are all made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

MenuName = Literal["File", "Edit", "Add", "Simulation", "View", "Help"]
Live = str | Callable[[], str]


@dataclass(frozen=True)
class Action:
    name: str
    text: Live
    run: Callable[[], object] = lambda: None
    menu: MenuName = "View"
    group: str = ""
    """Actions of one group stand together, between separators."""
    icon: Live = ""
    """A Material Design icon's name."""
    shortcuts: tuple[str, ...] = ()
    help: str = ""
    toolbar: Literal["", "icon", "text"] = ""
    """Whether it has a button, and if so whether that shows its text too."""
    button_text: Live = ""
    """Shorter than `text`, where that is needed."""
    enabled: Callable[[], bool] = lambda: True
    checked: Callable[[], bool] | None = None
    choices: Callable[[], Sequence[Action]] | None = None
    """Makes it a submenu, filled whenever it opens."""
    repeats: bool = False
    """Runs again and again while its shortcut is held."""


def now(value: Live) -> str:
    return value if isinstance(value, str) else value()


def literal(text: str) -> str:
    """Return a user's text as a menu or button must be given it, since they take `&` for a mnemonic."""
    return text.replace("&", "&&")
