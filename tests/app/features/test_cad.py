"""From a STEP file to a driven mechanism and out again, in the real window."""

import json
import struct

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog, QLineEdit
from scene_builder import Builder
from step_text import four_bar, step_text

from app.actions.export import LossesDialog
from sim_backend import formats
from sim_backend.formats.meshes.cad import conversion
from widgets.building.join_dialog import JoinDialog
from widgets.cad.actions import MAKE_MECHANISM
from widgets.cad.import_dialog import ImportDialog
from widgets.cad.mechanism_dialog import MechanismDialog


def dialog(user, kind):
    user.wait(
        lambda: isinstance(QApplication.activeModalWidget(), kind) and QApplication.activeModalWidget().isActiveWindow()
    )
    return QApplication.activeModalWidget()


def answer(user, box, role=QDialogButtonBox.ButtonRole.AcceptRole):
    user.click(next(it for it in box.buttons.buttons() if box.buttons.buttonRole(it) == role))
    user.wait(lambda: QApplication.activeModalWidget() is not box)


def choose(user, combo, text):
    user.click(combo)
    user.wait(combo.view().isVisible)
    row = next(index for index in range(combo.count()) if text in combo.itemText(index))
    user.press("Home", *["Down"] * row, "Return")
    user.wait(lambda: combo.currentIndex() == row and not combo.view().isVisible())


def open_as_parts(user, file):
    user.window.files.open_chosen([str(file)])
    notice = user.window.building.cad.notice
    user.wait(notice.isVisible)
    user.click(notice.buttons[MAKE_MECHANISM])
    box = dialog(user, ImportDialog)
    choose(user, box.material, "Aluminium")
    answer(user, box)
    return dialog(user, MechanismDialog)


def export_from_the_menu(user, ending, file):
    """Return the list of what the format cannot hold."""
    export = next(it for it in user.window.menus.records if it.name == "export")
    next(it for it in export.choices() if it.name == ending).run()
    chooser = dialog(user, QFileDialog)
    chooser.findChild(QLineEdit, "fileNameEdit").setText(str(file))
    chooser.accept()
    losses = dialog(user, LossesDialog).text.toPlainText()
    user.press("Return")
    user.wait(lambda: not QApplication.activeModalWidget())
    return losses


def test_a_step_assembly_becomes_a_driven_mechanism_by_mouse_and_its_motion_is_exported(user, write, tmp_path):
    box = open_as_parts(user, write("linkage.step", step_text(four_bar())))
    choose(user, box.motor, "crank – frame")
    answer(user, box)
    user.wait(lambda: len(user.client.model.joints) == 4 and user.window.isActiveWindow())
    user.click_action("run")
    user.wait(lambda: user.client.frame.time > 1)
    assert user.axis("crank_hinge").vel == pytest.approx(3.14, rel=0.02)
    assert max(it.gap for it in user.client.frame.joints) < 1e-5

    assert "no masses" in export_from_the_menu(user, ".glb", tmp_path / "run")
    data = (tmp_path / "run.glb").read_bytes()
    header = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    moving = {header["nodes"][it["target"]["node"]]["name"] for it in header["animations"][0]["channels"]}
    assert moving == {"linkage/crank", "linkage/coupler", "linkage/rocker"}


def test_join_puts_a_hinge_on_the_true_axis_of_a_clicked_bore(user, write):
    answer(
        user, open_as_parts(user, write("bars.step", step_text(four_bar()[:2]))), QDialogButtonBox.ButtonRole.RejectRole
    )
    view, model = user.window.view_panel.view, user.client.model
    user.wait(user.window.isActiveWindow)
    view.toolbox.activate(user.window.building.join)
    # The first click is on the rim of the crank's bore, 4 mm off its axis, and the second anywhere on the frame.
    for body, point in (("bars/crank", (0.0043, 0, 0.005)), ("bars/frame", (0.09, 0, 0.005))):
        user.click(view, QPoint(*map(round, view.lens.project(model.body[body].pose.apply(point)))))
    box = dialog(user, JoinDialog)
    assert box.axis.currentText() == "Of the bore of Ø8 mm"
    answer(user, box)
    user.wait(lambda: user.client.model.joints)
    plug = user.client.model.connector[user.client.model.joints[0].plug]
    assert plug.body == "bars/crank"
    assert (*plug.pose.trn, *plug.pose.apply((0, 0, 1))) == pytest.approx((0, 0, 0.0025, 0, 0, 1.0025), abs=1e-6)
    assert user.client.model.body["bars/crank"].pose.trn == pytest.approx(model.body["bars/crank"].pose.trn, abs=1e-6)


def test_selected_parts_are_grouped_and_exported_and_a_truncated_file_is_refused(user, write, tmp_path):
    text = step_text(four_bar()[:2])
    answer(user, open_as_parts(user, write("bars.step", text)), QDialogButtonBox.ButtonRole.RejectRole)
    user.window.bench.selection.set(["bars/crank", "bars/frame"])
    user.window.menus.actions["group_link"].trigger()
    user.wait(lambda: list(user.client.model.body) == ["bars/frame"])

    for ending in (".urdf", ".mjcf"):
        export_from_the_menu(user, ending, tmp_path / "out")
        assert formats.read(tmp_path / f"out{ending}").model.body["out/bars_frame"].mass == pytest.approx(
            0.089, rel=0.01
        )

    user.window.building.additions.add_mesh(write("cut.step", text[:5000]))
    user.wait(lambda: "cut short" in user.alert)
    assert len(user.client.model.bodies) == 1


def test_a_step_file_that_is_named_in_properties_is_not_converted_in_the_window(user, write, monkeypatch):
    monkeypatch.delattr(conversion, "_convert")  # The simulation's process still has it.
    write("linkage.step", step_text(four_bar()))
    scene = write("scene.xml", '<scene format="1"><robot name="r" source="fourbar"/></scene>')
    builder = Builder(user)
    user.ask(f'load "{scene}"')
    builder.tab("Properties")
    builder.bench.selection.set(["r"])
    builder.fill("source", "linkage.step")
    assert user.client.model.robot["r"].file.endswith("linkage.step")
