"""The jobs' layouts, the command palette and the library's search."""

import itertools

from PySide6.QtWidgets import QApplication, QToolButton
from window_user import User

from app.actions.menus import plain_text
from app.actions.palette import CommandPalette
from app.window.layouts import EVERYTHING, LAYOUTS
from sim_backend.commands.files import Load
from sim_backend.formats import library
from widgets.library.subjects import OTHER, subject_of

JOBS = {job.name: job for job in LAYOUTS}


def in_sight(window):
    return {panel.layout_key for panel in window.docks.panels if panel.in_sight}


def switch(user, name):
    user.press(f"ctrl+{LAYOUTS.index(JOBS[name]) + 1}")
    user.wait(lambda: user.window.docks.job.name == name)
    user.catch_up()


def palette(user, text):
    user.press("ctrl+shift+p")
    user.wait(lambda: isinstance(QApplication.activePopupWidget(), CommandPalette))
    popup = QApplication.activePopupWidget()
    if text:
        user.type(text)
    user.wait(lambda: popup.search.text() == text)
    return popup


def test_each_job_shows_only_its_panels_round_a_larger_view(user):
    window, view = user.window, user.window.view_panel
    user.ask(Load("dress_pack"))
    user.wait(lambda: window.cabling.panel.in_sight)
    crowded = view.width() * view.height()
    for job in (job for job in LAYOUTS if job is not EVERYTHING):
        switch(user, job.name)
        stacks = [*job.left, *job.right, *job.bottom]
        assert in_sight(window) == {stack[0] for stack in stacks}
        shown = {dock.objectName() for dock in window.docks.dock.values() if not dock.isHidden()}
        assert shown <= set(itertools.chain(*stacks))
        assert (window.width(), window.height()) == (1280, 700)
        assert view.width() * view.height() > max(crowded, 0.3 * 1280 * 700), job.name


def test_a_layout_keeps_what_was_called_up_across_switches_and_a_restart(user, qtbot):
    window = user.window
    user.click(next(it for it in window.findChildren(QToolButton, "layout") if it.text() == "Drive"))
    user.wait(lambda: window.docks.job.name == "drive")
    user.ask(Load("dress_pack", alone=True))
    assert not window.cabling.panel.in_sight
    user.press("ctrl+l")
    user.wait(lambda: window.console.in_sight)
    switch(user, "build")
    user.press("F4")  # The editor sets the right-hand panels aside.
    user.wait(lambda: window.editor.in_sight and not window.building.properties.in_sight)
    switch(user, "drive")
    assert in_sight(window) == {"JointsPanel", "TeleopPanel", "ConsolePanel"}
    window.close()

    again = User(qtbot)
    again.window.show_to_fit()
    again.wait(lambda: in_sight(again.window) == {"JointsPanel", "TeleopPanel", "ConsolePanel"})
    assert again.window.menus.actions["layout_drive"].isChecked()
    switch(again, "build")
    assert in_sight(again.window) == {"ScenePanel", "PropertiesPanel"}
    again.window.close()
    again.window.deleteLater()


def test_the_palette_has_every_action_and_panel_and_runs_what_is_chosen(user):
    window = user.window
    popup = palette(user, "")
    titles = {entry.title for entry in popup.found}
    assert {plain_text(it) for it in window.menus.records if not it.choices and it.name != "palette"} <= titles
    assert {panel.windowTitle() for panel in window.docks.panels} | {"Theme: Dark"} <= titles
    user.type("check cab")
    user.press("Return")
    user.wait(lambda: popup.help.text().startswith("Not available") and len(popup.found) < 9)
    user.press("Escape")
    user.wait(lambda: not QApplication.activePopupWidget())

    palette(user, "RHEX")
    user.press("Down", "Return")
    user.wait(lambda: "rhex_gait" in user.client.model.robot and user.client.running)
    switch(user, "drive")
    palette(user, "plots")
    user.press("Return")
    user.wait(lambda: window.plots.in_sight and window.plots.isAncestorOf(QApplication.focusWidget()))


def test_the_library_is_grouped_and_searched(user):
    panel = user.window.library
    headings = list(panel.cards.headings.values())
    assert len(headings) == len(set(headings)) >= 5
    assert len(panel.cards.entries) == len(library())
    user.enter(panel.search, "zeppelin")
    user.wait(panel.nothing.isVisible)
    user.enter(panel.search, "Closed loop mech")
    user.wait(lambda: "fourbar" in user.client.model.robot)
    assert {"fourbar", "jansen"} <= {entry.name for entry in panel.cards.entries} - {"rhex"}
    assert len(panel.cards.entries) < 6


def test_every_example_has_a_subject():
    assert [entry.name for entry in library() if subject_of(entry) == OTHER] == []


def test_the_keyboard_goes_to_the_view_when_a_layout_hides_the_field_that_had_it(user):
    user.ask(Load("panda"))  # Its report has a button that frees the base, which Space would press.
    entry = user.window.console.entry
    user.click(entry)
    user.wait(entry.hasFocus)
    switch(user, "build")
    user.wait(user.window.view_panel.view.hasFocus)


def test_the_first_tab_comes_up_when_the_panel_in_front_is_no_longer_needed(user):
    cables = user.window.cabling.panel
    user.ask(Load("tower_crane"))
    user.wait(lambda: cables.in_sight)
    user.ask(Load("dominoes"))
    user.wait(lambda: user.window.console.in_sight)
    assert not user.window.studies.panel.built
