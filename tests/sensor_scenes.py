"""Small pieces of scenes for the tests of sensors."""

CABLE = '<cable_material name="m" young="1MPa"/>'


def solid(name, shape, place="", *inside, look='diffuse="1"', moves=False):
    """A body with one shape, such as `box size="1"`. It is fixed unless it `moves`."""
    tag, _, attributes = shape.partition(" ")
    parts = f'<connector name="c"/><{tag} name="s" {attributes}/><vmat name="v" {look}/>'
    parts += '<attach connector="c" shape="s" vmat="v"/>'
    return f'<body name="{name}" dynamical="{str(moves).lower()}" {place}>{parts}{"".join(inside)}</body>\n'


def post(*sensors, place=""):
    """A body with no shape, which forces do not move."""
    return f'<body name="post" dynamical="false" {place}>{"".join(sensors)}</body>\n'


def words(numbers):
    return " ".join(f"{float(number)!r}" for number in numbers)
