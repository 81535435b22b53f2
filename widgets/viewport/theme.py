"""The view's colours, as sRGB from 0 to 1."""

from __future__ import annotations

from dataclasses import dataclass

from sim_backend.model.pose import Vec3, vec3


def rgb(code: str) -> Vec3:
    return vec3(byte / 255 for byte in bytes.fromhex(code))


AXIS_COLORS = (rgb("e5484d"), rgb("46b450"), rgb("3e7bfa"))
SELECTION = rgb("1495ff")
HIGHLIGHT = rgb("ffb400")
ALARM = rgb("f0241c")
TURNING = rgb("d946ef")
SLIDING = rgb("00c9a7")
CONTACT = rgb("f43f3f")
MASS = (rgb("ffd60a"), rgb("1c1c1e"))
FIXED_COLLIDER = rgb("8d99a8")
MOVING_COLLIDERS = tuple(rgb(code) for code in ("3fb98c", "4aa3df", "9fc54a", "8f86e0"))


@dataclass(frozen=True)
class ViewTheme:
    """The colours of the view's sky, ground and overlays."""

    zenith: Vec3
    """The zenith has this colour in a scene that has a sky."""
    backdrop: Vec3
    """The zenith has this colour in a scene that has no sky."""
    horizon: Vec3
    nadir: Vec3
    ground: Vec3
    grid: Vec3
    shadow: Vec3
    """The ground's colour is multiplied by this in shade."""
    panel: Vec3
    text: Vec3
    key: Vec3
    key_edge: Vec3
    key_lit: Vec3


LIGHT = ViewTheme(
    zenith=rgb("6fa6e3"),
    backdrop=rgb("b9c4d3"),
    horizon=rgb("e9eff6"),
    nadir=rgb("b4bdc9"),
    ground=rgb("cfd5dc"),
    grid=rgb("7f8b9b"),
    shadow=(0.73, 0.75, 0.8),
    panel=rgb("ffffff"),
    text=rgb("232a35"),
    key=rgb("f6f7f9"),
    key_edge=rgb("a3acb9"),
    key_lit=rgb("2f6fed"),
)
DARK = ViewTheme(
    zenith=rgb("101a30"),
    backdrop=rgb("15181e"),
    horizon=rgb("313b4b"),
    nadir=rgb("181c23"),
    ground=rgb("454d5a"),
    grid=rgb("8794a8"),
    shadow=(0.62, 0.64, 0.69),
    panel=rgb("14171c"),
    text=rgb("e6e9ee"),
    key=rgb("39404b"),
    key_edge=rgb("08090c"),
    key_lit=rgb("3f7ff5"),
)
