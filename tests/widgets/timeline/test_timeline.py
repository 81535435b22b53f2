import math

import imageio_ffmpeg
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QApplication, QProgressDialog

from app.actions.video import Clip, ClipDialog, save_video
from sim_backend.editing.document import Edit
from sim_backend.model.source import LinkworkError
from widgets.core.timeline import TimelineMark


@pytest.fixture
def swung(user):
    """The arm has leaned over for a second, with a frame every tenth of it."""
    user.ask("load lbr3")
    user.window.plots.plot(["Joint1.pos"])
    user.ask("set Joint1.targetpos 60deg")
    for _ in range(10):
        user.ask("step 24")
    return user


def test_scrubbing_shows_that_moment_in_the_view_the_joint_list_and_the_plot(swung):
    user, window, timeline = swung, swung.window, swung.client.timeline
    present, picture = user.client.frame, window.view_panel.view.grab_scene()
    scrubber, chart = window.timeline.scrubber, window.plots.charts[0]
    user.click(scrubber, QPoint(round(scrubber.x_of(0.3)), 10))
    user.wait(lambda: timeline.moment is not None)
    assert timeline.moment == pytest.approx(0.3, abs=0.01)
    angle = window.plots.traces.by_name["lbr3/Joint1.pos"].run.at(timeline.moment)
    assert angle < present.axes[1].pos - 0.1
    user.wait(lambda: user.row("lbr3/Joint1").position.text() == f"{math.degrees(angle):.1f}°")
    user.wait(lambda: chart.cursor_line.isVisible() and chart.cursor_line.value() == timeline.moment)
    assert window.view_panel.view.grab_scene() != picture
    assert "Looking back" in window.view_panel.banner

    user.press("End")
    user.wait(lambda: not user.client.looking_back)
    assert np.array_equal(user.client.frame.poses, present.poses)


def test_looking_back_stops_the_run_and_a_step_goes_on_from_that_moment(swung):
    user, timeline = swung, swung.client.timeline
    user.ask("run")
    timeline.seek(0.25)
    user.wait(lambda: not user.client.running)
    assert user.client.frame.time == 0.25
    user.ask("step")
    assert user.client.frame.time == pytest.approx(0.25 + 1 / 240)
    assert timeline.span == (0, user.client.frame.time)


def test_a_change_in_the_past_starts_a_new_run_beside_the_faint_old_one(swung):
    user, trace = swung, swung.window.plots.traces.by_name["lbr3/Joint1.pos"]
    old = trace.run.values.copy()
    user.client.timeline.seek(0.3)
    user.ask("get Joint1.pos")
    assert user.client.looking_back
    user.ask("set Joint1.targetpos -30deg")
    assert (user.client.looking_back, user.axis("lbr3/Joint1").pos) == (False, trace.previous.at(0.3))
    user.client.timeline.seek(0.2)
    user.ask("set Joint1.targetpos -60deg")
    user.click_action("run")
    user.wait(lambda: user.client.frame.time > 1)
    assert np.array_equal(trace.previous.values, old)
    assert trace.run.at(0.15) == trace.previous.at(0.15)
    assert trace.run.at(1) < 0 < trace.previous.at(1)


def test_a_replay_goes_forward_through_the_run_and_ends_in_the_present(swung):
    user, timeline, seen = swung, swung.client.timeline, []
    user.window.timeline.speed.setValue(2)
    user.client.frame_arrived.connect(lambda frame: seen.append(frame.time))
    user.click(user.window.timeline.replay)
    user.wait(lambda: seen and not timeline.replaying)
    assert (seen[0], seen[-1]) == (0, 1)
    assert seen == sorted(seen)
    assert timeline.speed == 2


def test_a_click_on_a_mark_goes_to_its_moment_and_tells_its_owner(swung):
    timeline, scrubber, chosen = swung.client.timeline, swung.window.timeline.scrubber, []
    timeline.set_marks("check", [TimelineMark(0.437, "Too tight", chosen=lambda: chosen.append(timeline.moment))])
    swung.click(scrubber, QPoint(round(scrubber.x_of(0.437)) + 3, 10))
    swung.wait(lambda: chosen)
    assert chosen == [0.437]
    swung.ask("reset")
    assert not timeline.marks
    assert not swung.client.looking_back
    assert not timeline.has_past


def test_the_recording_outlasts_an_edit_and_a_save_but_not_a_new_body(user, write):
    file = write("fall.xml", '<scene format="1"><body name="stone" mass="1"/></scene>')
    user.ask(f"load {file}")
    user.ask("step 120")
    bench, timeline = user.window.bench, user.client.timeline

    def change(old, new):
        start = bench.documents.open(file).text.index(old)
        bench.documents.apply("Change", [Edit(str(file), start, start + len(old), new)])
        user.wait(lambda: bench.sync.settled and user.client.frame)

    change('mass="1"', 'mass="2"')
    user.window.menus.actions["save_file"].trigger()
    user.wait(lambda: 'mass="2"' in file.read_text() and bench.sync.settled and user.client.frame)
    assert timeline.span == pytest.approx((0, 0.5))
    timeline.seek(0)
    assert user.pose("stone")[1] == 0
    timeline.seek(0.25)
    change("</scene>", '<body name="other" mass="1"/></scene>')
    assert timeline.span == pytest.approx((0.25, 0.25))


def test_a_video_has_a_frame_for_each_interval_and_shows_the_motion(swung, tmp_path, monkeypatch):
    file = tmp_path / "-run: 1.mp4"
    monkeypatch.setattr("app.actions.video.ask_where_to_save", lambda *_: file)

    def fill_in():
        dialog = swung.window.findChild(ClipDialog)
        dialog.frame_rate.setValue(5)
        dialog.speed.setValue(0.5)
        dialog.accept()

    view = swung.window.view_panel.view
    size = view.size()
    QTimer.singleShot(0, fill_in)
    swung.window.menus.actions["video"].trigger()
    about, *frames = imageio_ffmpeg.read_frames(str(file))
    assert (about["fps"], about["codec"], len(frames)) == (5, "h264", 11)
    assert about["size"] == pytest.approx((720 * size.width() / size.height(), 720), abs=2)
    assert (view.size(), view.updatesEnabled()) == (size, True)
    first, last = (np.frombuffer(frame, np.uint8).astype(int) for frame in (frames[0], frames[-1]))
    assert (np.abs(first - last) > 40).mean() > 0.002
    assert not swung.client.looking_back
    assert not isinstance(QApplication.activeModalWidget(), QProgressDialog)


def test_a_video_that_is_cancelled_or_fails_leaves_what_was_there(swung, tmp_path):
    view, timeline, file = swung.window.view_panel.view, swung.client.timeline, tmp_path / "run.mp4"
    file.write_text("earlier")
    assert not save_video(view, timeline, Clip(0, 1), file, lambda done: done < 2)
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_text() == "earlier"
    with pytest.raises(LinkworkError, match="No such file"):
        save_video(view, timeline, Clip(0, 1), tmp_path / "nowhere" / "run.mp4", lambda _: True)
