"""How much a file may ask for. Each limit lies well above real use, and keeps a hostile file quick to refuse."""

from sim_backend.model.source import LinkworkError

TEXT_BYTES = 16 * 2**20
"""Of one XML or saved state file."""
ASSET_BYTES = 256 * 2**20
"""Of one mesh or texture file."""
NESTING = 64
"""Of elements, counted through imports and loops; and of parentheses in an expression."""
LOOP_COUNT = 100_000
ELEMENTS = 200_000
"""In one file, and in everything that one load expands to. A turn of a loop counts as one."""
VALUE_LENGTH = 2_000
"""Characters in an attribute, once its variables are replaced."""
EXPANDED_CHARACTERS = 8 * 2**20
"""In all the attributes that one load expands to."""
MAGNITUDE = 1e30
"""Of any number, in SI units, so that products of a few of them stay finite."""
TRIANGLES = 5_000_000
"""In all the distinct meshes of one load."""
LEAST_TRIANGLES = 1_000
"""What even the smallest mesh counts as, since each takes some time to read."""
TEXTURE_SIDE = 16_384
PROBLEMS = 200
"""Of each severity. Further ones are not listed."""
MACRO_DEPTH = 2_000
"""Of xacro macros and includes within one another. Recursion is how xacro writes a loop."""
OPERATIONS = 1_000_000
"""In all the xacro expressions of one robot."""
XACRO_VALUE_SIZE = 100_000
"""Characters and items in one value of a xacro expression, or in one YAML file with its aliases written out."""
YAML_BYTES = 256 * 2**10
PACKAGES = 200
"""That one URDF robot names."""
MISSING_FILES = 500
"""That one URDF robot names. Each is searched for in many places."""
LINKS = 10_000
"""In one URDF robot."""


class LimitError(LinkworkError):
    """A limit was passed. This ends a load even where a fault of another kind would be passed over."""
