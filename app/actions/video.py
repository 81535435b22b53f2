"""Saving the recorded run as an MP4, at a fixed frame rate however fast the view draws."""

from __future__ import annotations

import contextlib
import math
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QProgressDialog,
)

from sim_backend.formats.storage.output import replacing
from sim_backend.interpreter import NO_CONSOLE
from sim_backend.model.source import LinkworkError, Problem
from widgets.common.save_dialogs import ask_where_to_save
from widgets.common.spin import spin_box
from widgets.common.text import Label
from widgets.core.actions import Action
from widgets.core.panel import Workbench
from widgets.core.timeline import Timeline
from widgets.viewport import Viewport

_HEIGHTS = (720, 1080)
_TO_BT709 = (
    "scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
)
"""This filter converts and tags the colours. Untagged, ffmpeg uses BT.601 and players assume BT.709."""


@dataclass(frozen=True)
class Clip:
    """The part of a recorded run that a video shows, and the video's format."""

    start: float
    end: float
    frame_rate: int = 30
    speed: float = 1.0
    size: QSize | None = None
    """The size is in pixels, and defaults to that of the view."""

    @property
    def count(self) -> int:
        return max(math.floor((self.end - self.start) / self.speed * self.frame_rate + 1e-6) + 1, 1)

    def time(self, index: int) -> float:
        return self.start + index * self.speed / self.frame_rate


@contextlib.contextmanager
def _encoder(file: Path, width: int, height: int, frame_rate: int) -> Iterator[Callable[[QImage], object]]:
    """Yield what takes each picture. The file is replaced only when the block and the encoder have both ended well."""
    import imageio_ffmpeg

    with replacing(file) as partial:
        try:
            # fmt: off
            command = [
                imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-loglevel", "error",
                "-f", "rawvideo", "-pix_fmt", "rgba", "-s", f"{width}x{height}", "-r", str(frame_rate), "-i", "-",
                "-vf", _TO_BT709, "-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-movflags", "+faststart",
                "-f", "mp4", f"file:{partial}",
            ]
            # fmt: on
            pipe = subprocess.PIPE
            with subprocess.Popen(command, stdin=pipe, stderr=pipe, creationflags=NO_CONSOLE) as process:
                frames = process.stdin
                assert frames
                with contextlib.suppress(BrokenPipeError):  # The encoder has failed, and will say why.
                    yield lambda image: frames.write(image.constBits())
                complaint = process.communicate()[1].decode(errors="replace").strip().partition("\n")[0]
            if process.returncode:
                raise RuntimeError(complaint or f"the encoder exited with status {process.returncode}")
        except RuntimeError as error:
            raise LinkworkError(Problem(f"The video cannot be written: {error}.", str(file))) from error


class _CancelledError(Exception):
    pass


@contextlib.contextmanager
def _filming(view: Viewport, size: QSize) -> Iterator[Callable[[], QImage]]:
    """Yield what draws the scene at that size. Meanwhile a still picture stands in for the view."""
    own, cover = view.size(), Label()
    cover.setPixmap(view.grab())
    cover.setParent(view.parentWidget())
    cover.setGeometry(view.geometry())
    cover.show()

    def draw() -> QImage:
        view.resize(size * (1 / view.devicePixelRatioF()))  # The layout may have undone the last resize.
        image = view.grab_scene()
        return (image if image.size() == size else image.scaled(size)).convertToFormat(QImage.Format.Format_RGBA8888)

    view.setUpdatesEnabled(False)
    try:
        yield draw
    finally:
        view.resize(own)
        view.updateGeometry()
        view.setUpdatesEnabled(True)
        cover.hide()
        cover.deleteLater()


def _even(size: QSize) -> QSize:
    """H.264 takes only even sizes."""
    return QSize(size.width() // 2 * 2, size.height() // 2 * 2)


def save_video(view: Viewport, timeline: Timeline, clip: Clip, file: Path, carry_on: Callable[[int], bool]) -> bool:
    """Draw each moment in the view and encode it. `carry_on` is told the frames done, and returns False to cancel."""
    moment, own = timeline.moment, _even(view.grab_scene().size())
    if own.isEmpty():
        raise LinkworkError("There can be no video, since the 3D view cannot be drawn.")
    size = clip.size or own
    try:
        with _encoder(file, size.width(), size.height(), clip.frame_rate) as write, _filming(view, size) as draw:
            for index in range(clip.count):
                if not carry_on(index):
                    raise _CancelledError
                if not timeline.has_past or timeline.span[1] < clip.end - 1e-9:
                    raise LinkworkError("The video was given up, since the simulation was reset or changed meanwhile.")
                timeline.seek(clip.time(index))
                write(draw())
    except _CancelledError:
        return False
    finally:
        timeline.to_present() if moment is None else timeline.seek(moment)
    return True


class ClipDialog(QDialog):
    """Asks for a video's time range, speed, frame rate and size."""

    def __init__(self, view: Viewport, start: float, end: float) -> None:
        super().__init__(view.window())
        self.setWindowTitle("Save a Video")
        self._span = (start, end)
        self.start = spin_box(start, end, start, " s")
        self.end = spin_box(start, end, end, " s")
        self.speed = spin_box(0.01, 1000, 1, "×")
        self.speed.setSingleStep(0.25)
        self.frame_rate = spin_box(1, 120, 30, " a second", 0)
        self.pixels = QComboBox()
        own = view.size() * view.devicePixelRatioF()
        heights = sorted({own.height(), *_HEIGHTS})
        for size in (_even(own * (height / own.height())) for height in heights):
            self.pixels.addItem(f"{size.width()} × {size.height()}", size)
        self.pixels.setCurrentIndex(heights.index(max(own.height(), _HEIGHTS[0])))
        self._length = Label(tone="faint")
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        for text, box in (
            ("&From", self.start),
            ("&To", self.end),
            ("S&peed", self.speed),
            ("F&rames", self.frame_rate),
        ):
            form.addRow(text, box)
            box.valueChanged.connect(self._describe)
        form.addRow("Si&ze", self.pixels)
        form.addRow(self._length)
        form.addRow(self._buttons)
        self._describe()

    @property
    def clip(self) -> Clip:
        start, end = max(self.start.value(), self._span[0]), min(self.end.value(), self._span[1])
        return Clip(start, end, round(self.frame_rate.value()), self.speed.value(), self.pixels.currentData())

    def _describe(self) -> None:
        clip = self.clip
        length = f"{clip.count / clip.frame_rate:.1f} s of video, from the present camera."
        self._length.setText(length if clip.start <= clip.end else "The end is before the start.")
        self._buttons.button(QDialogButtonBox.StandardButton.Save).setEnabled(clip.start <= clip.end)


def video_action(view: Viewport, bench: Workbench) -> Action:
    timeline = bench.client.timeline

    def ask() -> None:
        if not timeline.has_past:
            raise LinkworkError("Nothing has been recorded yet. Run the simulation, and then save the video.")
        timeline.seek(timeline.span[1] if timeline.moment is None else timeline.moment)  # This stops the run.
        if timeline.moment == timeline.span[1]:
            timeline.to_present()
        dialog = ClipDialog(view, *timeline.span)
        clip = dialog.clip if dialog.exec() else None
        dialog.deleteLater()
        if not clip or not (file := ask_where_to_save(view, "Save a Video", "MP4 videos", "mp4")):
            return
        progress = QProgressDialog("Saving the video…", "Cancel", 0, clip.count, view.window())
        progress.setWindowTitle("Save a Video")
        progress.setWindowModality(Qt.WindowModality.WindowModal)
        progress.show()

        def carry_on(done: int) -> bool:
            progress.setValue(done)
            QApplication.processEvents()
            return not progress.wasCanceled()

        selected = bench.selection.paths
        view.set_selection(())
        try:
            saved = save_video(view, timeline, clip, file, carry_on)
        finally:
            view.set_selection(selected)
            progress.hide()
            progress.deleteLater()
        bench.messages.said.emit(f"Saved {file}" if saved else "The video was cancelled.")

    return Action("video", "Save a V&ideo…", ask, "File", "export", "movie-open-outline", ("Shift+F12",))
