"""Writing a model for other programs. Every writer returns a sentence for each thing that its format cannot hold."""

from sim_backend.formats.export.glb import RecordedMotion, export_glb
from sim_backend.formats.export.mjcf import export_mjcf
from sim_backend.formats.export.urdf import export_urdf

__all__ = ["RecordedMotion", "export_glb", "export_mjcf", "export_urdf"]
