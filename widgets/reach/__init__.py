"""Inverse kinematics by dragging an end effector: the Reach tool, and its panel."""
