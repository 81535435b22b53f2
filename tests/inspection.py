"""The public simulation, with the insides that tests look at."""

import linkwork
from sim_backend.commands.console import Console
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics
from sim_backend.runtime.subsystems.job_runner import JobRunner


class InspectedSimulation(linkwork.Simulation):
    """A name that the public class lacks is looked up on its `Simulator`."""

    def __getattr__(self, name):
        return getattr(self._simulator, name)

    def findings(self):
        return self.subsystem(CableLoads).findings()

    @property
    def goals(self):
        return self.subsystem(InverseKinematics).goals

    @property
    def controllers(self):
        return self.subsystem(Control).controllers.running

    def execute(self, command):
        return self._execute(command)

    def stepping(self, command):
        """Give a command or a console line that starts a job, and yield between its steps."""
        runner = self.subsystem(JobRunner)
        runner.start((Console(command) if isinstance(command, str) else command).execute(self._simulator))
        try:
            while runner.advance() is None:
                yield
        finally:
            runner.close()
