"""The light and the dark look, and icons that follow them."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtGui import QAction, QColor, QIcon, QPalette
from PySide6.QtWidgets import QAbstractButton, QApplication

from sim_backend.folders import RESOURCES
from widgets.common.glyphs import glyph_icon


@dataclass(frozen=True)
class Colours:
    """The named colours of one theme."""

    window: str
    base: str
    button: str
    hover: str
    line: str
    text: str
    faint: str
    disabled: str
    accent: str
    on_accent: str
    tint: str
    error: str
    error_tint: str
    warning: str


LIGHT = Colours(
    window="#eef0f4", base="#ffffff", button="#f7f8fa", hover="#dfe3ea", line="#d0d5de", text="#1d2430",
    faint="#5f6b7c", disabled="#a3abb8", accent="#1f6fd6", on_accent="#ffffff", tint="#e1edfd", error="#bf2419",
    error_tint="#fde8e6", warning="#9a6100",
)  # fmt: skip
DARK = Colours(
    window="#1c1f26", base="#262a33", button="#323743", hover="#3a404d", line="#404755", text="#e4e8ef",
    faint="#9ba5b5", disabled="#626b7a", accent="#5ba3ff", on_accent="#0d1726", tint="#283c58", error="#ff8a80",
    error_tint="#4a2729", warning="#f2b84b",
)  # fmt: skip

_STYLE = Template("""
QMainWindow::separator { background: $window; width: 5px; height: 5px; }
QMainWindow::separator:hover { background: $tint; }
QMenuBar { background: $window; }
QMenuBar::item { padding: 3px 9px; border-radius: 4px; }
QMenuBar::item:selected { background: $hover; }
QToolBar { background: $window; border: none; padding: 1px 4px 3px 4px; spacing: 1px; }
QToolBar::separator { background: $line; width: 1px; margin: 5px 4px; }
QToolButton { border: 1px solid transparent; border-radius: 5px; padding: 3px; }
QToolButton:hover { background: $hover; }
QToolButton:checked, QToolButton:pressed { background: $tint; border-color: $accent; }
QToolButton:focus { border-color: $accent; }
QToolButton::menu-indicator { image: none; }
QToolButton#qt_toolbar_ext_button { padding: 0; qproperty-icon: url("$icons/more.svg"); }
QToolButton#run { min-width: 58px; }
QPushButton { background: $button; border: 1px solid $line; border-radius: 4px; padding: 2px 8px; }
QPushButton:hover { background: $hover; }
QPushButton:focus, QPushButton:pressed { border-color: $accent; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QDialog QPushButton { padding: 4px 16px; }
QLineEdit { background: $base; border: 1px solid $line; border-radius: 4px; padding: 2px 3px; }
QLineEdit:focus { border-color: $accent; }
QLineEdit[wrong="true"] { border-color: $error; background: $error_tint; }
QSlider::groove:horizontal { height: 4px; border-radius: 2px; background: $line; }
QSlider::handle:horizontal { width: 14px; margin: -5px 0; border-radius: 7px; background: $accent; }
QSlider::handle:horizontal:focus { background: $text; }
QSlider::handle:horizontal:disabled { background: $disabled; }
QCheckBox::indicator, QMenu::indicator, QTreeView::indicator {
    width: 13px; height: 13px; border: 1px solid $disabled; border-radius: 3px;
}
QCheckBox::indicator:checked, QMenu::indicator:checked, QTreeView::indicator:checked {
    background: $accent; border-color: $accent; image: url("$icons/tick.svg");
}
QMenu { background: $base; border: 1px solid $line; padding: 4px; }
QMenu::item { padding: 4px 22px 4px 8px; border-radius: 4px; }
QMenu::item:selected { background: $tint; color: $text; }
QMenu::item:disabled { color: $disabled; }
QMenu::icon, QMenu::indicator { left: 4px; }
QMenu::separator { height: 1px; background: $line; margin: 4px 6px; }
QDockWidget {
    font-weight: 600; titlebar-close-icon: url("$icons/close.svg"); titlebar-normal-icon: url("$icons/float.svg");
}
QDockWidget::title { background: $window; padding: 4px 6px; }
QTabBar { qproperty-drawBase: 0; }
QTabBar::tab { padding: 4px 7px; color: $faint; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: $text; border-bottom-color: $accent; }
QTabBar::tab:hover { color: $text; }
QScrollBar { background: $base; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $line; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 6px; }
QScrollBar::handle:hover { background: $disabled; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QHeaderView::section { background: $base; color: $faint; border: none; border-bottom: 1px solid $line; padding: 3px; }
QTreeView::item, PosesPage QListWidget::item, SignalPicker QListView::item { padding: 1px 4px; border: none; }
QTreeView::item:selected, PosesPage QListWidget::item:selected, SignalPicker QListView::item:selected {
    background: $tint; color: $text;
}
QStatusBar::item { border: none; }
QStatusBar QLabel { padding: 0 8px; }
QToolTip { background: $base; color: $text; border: 1px solid $line; padding: 3px; }
QLabel[tone="faint"] { color: $faint; }
QLabel[tone="accent"] { color: $accent; }
QLabel[tone="error"] { color: $error; }
QLabel[tone="strong"] { font-weight: 600; }
QLabel[tone="heading"] { font-size: 17pt; font-weight: 600; }
#alert { background: $error_tint; border-left: 3px solid $error; }
#notice { background: $tint; border-left: 3px solid $accent; }
#card { background: $base; border: 1px solid $line; border-radius: 10px; }
#palette { background: $base; border: 1px solid $accent; }
QToolButton#layout { padding: 0 5px; margin: 1px 0; }
#sheet { background: $base; }
QAbstractButton#row { padding: 0 2px; }
QAbstractButton#tight { padding: 0; }
QAbstractButton#narrow { padding: 2px 0; }
""")
_ICONS = RESOURCES / "icons"
_ICON_PROPERTY = "iconName"


def colours() -> Colours:
    """Return the colours in use."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def curve_colours() -> tuple[str, ...]:
    """Return the colours that tell curves apart in the present theme."""
    if colours() is DARK:
        return ("#5ba3ff", "#ff9552", "#4cd39b", "#e08cf0", "#e8c547", "#4fd3e6", "#ff7d98", "#b3bdd4")
    return ("#1f6fd6", "#d9540b", "#14875a", "#b03ab8", "#a07800", "#0d8fa3", "#cf2a4f", "#55607a")


def apply_theme(dark: bool) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    chosen = DARK if dark else LIGHT
    sheet = _STYLE.substitute(asdict(chosen), icons=_ICONS.as_posix())
    if application.styleSheet() == sheet:
        return
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(_palette(chosen))
    application.setStyleSheet(sheet)
    for widget in application.allWidgets():
        for target in (widget, *widget.actions()):
            if isinstance(target, QAction | QAbstractButton) and (name := target.property(_ICON_PROPERTY)):
                target.setIcon(icon(name))


def icon(name: str, colour: str = "") -> QIcon:
    """Return a Material Design icon in the present theme."""
    return glyph_icon(name, colour or colours().text, colours().disabled)


def set_icon(target: QAction | QAbstractButton, name: str) -> None:
    """Give an action or button an icon that changes with the theme."""
    if name and target.property(_ICON_PROPERTY) != name:
        target.setProperty(_ICON_PROPERTY, name)
        target.setIcon(icon(name))


def application_icon() -> QIcon:
    return QIcon(str(_ICONS / "linkwork.svg"))


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.button), QColor(chosen.window))
    texts = (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)
    for roles, colour in (
        (texts, chosen.text),
        ((role.Base, role.ToolTipBase), chosen.base),
        ((role.AlternateBase,), chosen.button),
        ((role.PlaceholderText,), chosen.faint),
        ((role.Highlight, role.Accent, role.Link), chosen.accent),
        ((role.HighlightedText,), chosen.on_accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.disabled))
    return palette
