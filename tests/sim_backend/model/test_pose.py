import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sim_backend.model import pose

angles = st.tuples(*[st.floats(-math.pi, math.pi)] * 3)


def scipy(q):
    return Rotation.from_quat(np.roll(q, -1))


@given(angles)
@example((0.3, math.pi / 2, -1.0))
@example((0.3, -math.pi / 2, -1.0))
def test_rotations_agree_with_scipy_and_survive_each_round_trip(turns):
    q, expected = pose.swing_twist_rotation(turns), Rotation.from_euler("XYZ", turns)
    assert pose.rotation_matrix(q) == pytest.approx(expected.as_matrix(), abs=1e-12)
    for back in (
        scipy(pose.matrix_rotation(expected.as_matrix())),
        Rotation.from_euler("XYZ", pose.swing_twist_angles(q)),
        Rotation.from_rotvec(pose.rotation_vector(q)),
    ):
        assert (back * expected.inv()).magnitude() < 1e-9


@given(angles, angles)
def test_poses_compose_and_invert_as_their_matrices_do(first, second):
    a, b = pose.Pose(first, pose.swing_twist_rotation(second)), pose.Pose(second, pose.swing_twist_rotation(first))
    assert (a @ b.inverse()).matrix() == pytest.approx(a.matrix() @ np.linalg.inv(b.matrix()), abs=1e-9)
