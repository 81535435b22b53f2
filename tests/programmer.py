"""What someone who teaches a robot does at the window, by mouse and keys."""

from PySide6.QtCore import QPoint
from scene_builder import Builder


class Programmer(Builder):
    def __init__(self, user):
        super().__init__(user)
        self.panel, self.ik = user.window.programs, user.window.reach.ik
        self.window.menus.actions["mode_physics"].trigger()  # Colliders are far quicker to draw in software.
        self.page, self.state, self.runs = self.panel.page, self.panel.state, self.panel.runs

    @property
    def jog(self):
        return self.window.reach.jog

    def show(self):
        self.tab("Program")
        self.user.wait(lambda: self.runs.wanted)

    @property
    def steps(self):
        rows = (self.page.steps.topLevelItem(row) for row in range(self.page.steps.topLevelItemCount()))
        return [f"{row.text(1)} {row.text(2)}".strip() for row in rows]

    def press(self, button):
        self.user.wait(self.page.buttons[button].isEnabled)
        self.edit(lambda: self.user.click(self.page.buttons[button]))

    def click_row(self, view, row):
        view.scrollToItem(item := view.topLevelItem(row))
        self.user.click(view.viewport(), view.visualItemRect(item).center())
        self.user.wait(item.isSelected)

    def choose_step(self, number):
        self.click_row(self.page.steps, number - 1)

    def choose_target(self, name):
        self.click_row(self.page.targets, list(self.state.targets).index(name))

    def detail(self, name, text):
        form = self.page.details
        self.user.wait(lambda: name in form.fields and form.fields[name].isVisible())
        form.ensureWidgetVisible(form.fields[name])
        self.edit(lambda: self.user.enter(form.fields[name], text))

    def fixed_box(self, name, size, place):
        self.add_box(name, size, place)
        box = self.parts.properties.fields["dynamical"].box
        self.edit(lambda: self.user.click(box, QPoint(8, 8)))

    def arrived(self):
        ik = self.ik
        self.user.wait(lambda: ik.goal and not ik.busy and ik.state.goal == ik.goal and ik.state.position_error < 2e-5)

    def to_face(self, point, stand_off):
        """Put the tool on the face at a point of the world."""
        if not (self.ik.watching and self.ik.to_faces):
            self.window.view_panel.take_keyboard()
            self.user.press("shift+g")
            self.user.wait(lambda: self.ik.state and self.window.reach.built and self.jog.stand_off.isVisible())
        before = self.ik.on_face
        self.user.click(*self.at(point))
        self.user.wait(lambda: self.ik.on_face != before)
        self.arrived()
        self.user.enter(self.jog.stand_off, stand_off)
        self.user.wait(lambda: self.jog.stand_off.text().endswith("mm"))
        self.arrived()

    def type_pose(self, **values):
        for name, text in values.items():
            before = self.ik.goal
            self.user.enter(self.jog.fields[name], text)
            self.user.wait(lambda before=before: self.ik.goal != before)
            self.arrived()

    def previewed(self):
        self.user.wait(lambda: self.runs.current and self.runs.preview)
        return self.runs.preview

    def run(self, button="Run"):
        """Run the program to its end, and return its result."""
        before, replies = self.runs.result, []
        self.client.replied.connect(lambda _, reply: replies.append(reply))
        self.user.click(self.page.buttons[button])
        self.user.wait(lambda: self.runs.result is not before or not all(it.ok for it in replies))
        assert self.runs.result is not before, self.user.alert
        return self.runs.result
