from app.settings import read_settings
from sim_backend.commands.syntax import split_line
from sim_backend.model.bodies import Body
from sim_backend.model.scene import Model
from widgets.console.completion import as_typed, complete


def test_tab_completes_commands_robots_and_signals_and_up_recalls(user):
    entry, log = user.window.console.entry, user.window.console.log
    user.press("ctrl+l")
    user.wait(entry.hasFocus)
    user.type("lo\tlbr3_\t")
    user.wait(lambda: entry.text() == "load lbr3_wave ")
    user.press(*["BackSpace"] * len("_wave "))
    user.type(" ")
    user.press("Return")
    user.wait(lambda: user.client.model.robots)
    user.type("get Joint1.target\t")
    user.wait(entry.chooser.popup().isVisible)
    assert entry.text() == "get lbr3/Joint1.target"
    user.press("Escape")
    user.wait(lambda: not entry.chooser.popup().isVisible())
    assert entry.hasFocus()
    user.press("Tab")
    user.wait(entry.chooser.popup().isVisible)
    user.press("Down", "Down", "Return")
    user.wait(lambda: entry.text() == "get lbr3/Joint1.targetvel ")
    user.press("Return")
    user.wait(lambda: "> get lbr3/Joint1.targetvel\nlbr3/Joint1.targetvel = 0" in log.toPlainText())

    user.type("unsent")
    user.press("Up", "Up")
    user.wait(lambda: entry.text() == "load lbr3")
    user.press("Down", "Down")
    user.wait(lambda: entry.text() == "unsent")
    user.enter(entry, "q")
    user.wait(lambda: not user.window.isVisible())
    assert read_settings().console_history == ["load lbr3", "get lbr3/Joint1.targetvel", "q"]


def test_mistakes_are_answered_in_the_console_as_text(user, tmp_path):
    console, replies = user.window.console, []
    lines = ["<b>lod</b>", 'load "open', "screenshot notes.txt", f"screenshot {tmp_path}/no/folder.png"]
    for line in lines:
        console.execute(line, replies.append)
    user.wait(lambda: len(replies) == len(lines))
    assert not any(reply.ok for reply in replies)
    assert "> <b>lod</b>" in console.log.toPlainText()
    assert all(f"error: {reply.text}" in console.log.toPlainText() for reply in replies)


def test_a_completed_path_with_spaces_is_one_word(write, tmp_path):
    file = write("my robots/arm one.xml", "")
    line = f"load {tmp_path}/my"
    for _ in range(2):
        completion = complete(line, Model())
        (option,) = completion.options
        line = line[: completion.start] + as_typed(option, finished=True)
    assert split_line(line) == ["load", str(file)]


def test_only_the_first_argument_is_completed():
    model = Model(bodies=(Body("crate"),))
    assert complete("set crate.ma", model).options == ["crate.mass"]
    assert complete("set crate.mass cr", model).options == []
    assert complete("nonsense cr", model).options == []
