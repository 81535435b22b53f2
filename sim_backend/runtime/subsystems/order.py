"""The subsystems of a simulation, in the order in which each hook is called on them."""

from __future__ import annotations

from sim_backend.runtime.subsystem import Subsystem
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.dynamics import Dynamics
from sim_backend.runtime.subsystems.energy import Energy
from sim_backend.runtime.subsystems.fatigue import Fatigue
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics
from sim_backend.runtime.subsystems.inputs import InputDevices
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.runtime.subsystems.playback import Playback
from sim_backend.runtime.subsystems.program_log import ProgramLog
from sim_backend.runtime.subsystems.pulling import Pulling
from sim_backend.runtime.subsystems.sensing import Sensing
from sim_backend.runtime.subsystems.suction import Suction
from sim_backend.runtime.subsystems.winch_holds import WinchHolds
from sim_backend.runtime.subsystems.wire_loads import WireLoads
from sim_backend.runtime.subsystems.wires import Wiring

SUBSYSTEMS: tuple[type[Subsystem], ...] = (
    Dynamics,
    InputDevices,
    Holds,
    WinchHolds,
    Control,  # A controller may steer a goal, so it acts before the goals do.
    InverseKinematics,
    Playback,
    ProgramLog,
    Pulling,
    Suction,
    Cabling,
    Wiring,
    Fatigue,
    WireLoads,
    CableLoads,
    Energy,
    Sensing,  # A sample is held once all the others have placed their bodies for the step.
    JobRunner,  # An assembly shows its own robot in place of what the others put in the frame.
)
