"""The choice between the light theme, the dark one and the desktop's."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication

from app.settings import SettingsStore, Theme
from widgets.common.theme import apply_theme
from widgets.core.actions import Action

_THEMES: dict[Theme, str] = {"system": "As the &Desktop", "light": "&Light", "dark": "Dar&k"}


class ThemeChooser(QObject):
    """Applies the chosen theme, and follows the desktop's colour scheme."""

    def __init__(self, settings: SettingsStore, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def action_records(self) -> list[Action]:
        return [Action("theme", "&Theme", menu="View", group="window", icon="theme-light-dark", choices=self._choices)]

    def choose(self, theme: Theme) -> None:
        self._settings.values.theme = theme
        self._apply()
        self._settings.save()

    def _choices(self) -> list[Action]:
        def choice(theme: Theme, text: str) -> Action:
            return Action(
                theme, text, partial(self.choose, theme), checked=lambda: self._settings.values.theme == theme
            )

        return [choice(theme, text) for theme, text in _THEMES.items()]

    def _apply(self) -> None:
        theme = self._settings.values.theme
        desktop_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        apply_theme(theme == "dark" or (theme == "system" and desktop_is_dark))
