"""Inverse kinematics in a running simulation."""
