"""The window's layouts, one for each job. No Qt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

Stacks = Sequence[Sequence[str]]
"""This lists the panels of one side by `Panel.layout_key`. Those of an inner sequence share a place, as tabs."""


@dataclass(frozen=True)
class JobLayout:
    """The panels that one job needs. Any other comes up, on its usual side, when it is called for."""

    name: str
    """The settings name the layout by this."""
    title: str
    help: str
    left: Stacks = ()
    right: Stacks = ()
    bottom: Stacks = ()
    bottom_share: float = 0.2
    """The bottom panels take this part of the window's height."""


EVERYTHING = JobLayout("full", "&Full", "Show every panel")
"""This layout lists nothing, since it has whatever panels the window was given."""

# fmt: off
LAYOUTS = (
    JobLayout("drive", "&Drive", "Lay the window out for driving a robot",
              right=[["JointsPanel"], ["TeleopPanel", "SensorsPanel"]]),
    JobLayout("build", "&Build", "Lay the window out for building a scene or a mechanism",
              left=[["ScenePanel", "LibraryPanel", "EditorPanel"]],
              right=[["PropertiesPanel", "JointsPanel", "VariablesPanel"]]),
    JobLayout("program", "&Program", "Lay the window out for teaching and running a program",
              right=[["JointsPanel", "ReachPanel", "PropertiesPanel"]], bottom=[["PosesPanel", "PlotsPanel"]],
              bottom_share=0.33),
    JobLayout("cables", "&Cables", "Lay the window out for routing and checking cables and wires",
              right=[["JointsPanel", "PropertiesPanel", "VariablesPanel"]], bottom=[["CablesPanel", "PlotsPanel"]],
              bottom_share=0.31),
    JobLayout("study", "&Study", "Lay the window out for varying a design",
              right=[["VariablesPanel", "PropertiesPanel"]], bottom=[["StudyPanel", "PlotsPanel"]], bottom_share=0.36),
    EVERYTHING,
)
# fmt: on
