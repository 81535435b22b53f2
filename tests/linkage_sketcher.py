"""What someone who sketches a linkage does at the window. Every click is counted."""

from scene_builder import Builder

AXLE, CRANKPIN, WRIST, ANCHOR = (-0.2, 0.1, 0), (-0.2, 0.16, 0), (0, 0.1, 0), (0.2, 0.1, 0)


class Sketching(Builder):
    def __init__(self, user):
        super().__init__(user)
        self.tool, self.clicks = self.parts.sketch, 0

    def click(self, *where):
        self.clicks += 1
        self.user.click(*where)
        self.user.catch_up()

    def open(self):
        menus = self.window.menus
        self.click(menus.toolbar.widgetForAction(menus.actions["tool_sketch"]))
        self.settle(lambda: self.client.model.file and self.view.lens.orthographic and self.tool.strip.isVisible())

    def mode(self, name):
        self.click(self.tool.strip.buttons[name])
        self.user.wait(lambda: self.tool.mode == name)

    def start(self, point):
        self.click(*self.at(point))
        self.user.wait(lambda: self.tool.first)

    def make(self, point):
        self.edit(lambda: self.click(*self.at(point)))

    def shows(self, degrees):
        self.user.wait(lambda: self.tool.strip.freedom.text().startswith(f"{degrees} degree"))

    def slider_crank(self):
        self.open()
        self.start(AXLE)
        self.make(CRANKPIN)
        self.make(WRIST)
        self.shows(4)
        self.mode("ground")
        self.make(AXLE)
        self.shows(2)
        self.mode("slider")
        self.start(WRIST)
        self.make(AXLE)
        self.shows(1)
        self.mode("spring")
        self.start(WRIST)
        self.make(ANCHOR)
        self.mode("motor")
        self.make(AXLE)
