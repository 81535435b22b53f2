"""How much a file may ask for. Each limit lies well above real use, and keeps a hostile file quick to refuse."""

from sim_backend.model.source import LinkworkError

TEXT_BYTES = 16 * 2**20
"""This limits the size of one XML or saved state file."""
ASSET_BYTES = 256 * 2**20
"""This limits the size of one mesh or texture file."""
NESTING = 64
"""This limits the depth of elements, counted through imports and loops, and of parentheses in an expression."""
LOOP_COUNT = 100_000
ELEMENTS = 200_000
"""This limits the elements in one file, and in all that one load expands to. A loop iteration counts as one."""
VALUE_LENGTH = 2_000
"""This limits the characters in an attribute, once its variables are replaced."""
EXPANDED_CHARACTERS = 8 * 2**20
"""This limits the characters in all the attributes that one load expands to."""
MAGNITUDE = 1e30
"""This limits any number, in SI units, so that products of a few numbers stay finite."""
TRIANGLES = 5_000_000
"""This limits the triangles in all the distinct meshes of one load."""
LEAST_TRIANGLES = 1_000
"""Even the smallest mesh counts as this many triangles, since each takes some time to read."""
TEXTURE_SIDE = 16_384
PROBLEMS = 200
"""This many problems of each severity are listed."""
MACRO_DEPTH = 2_000
"""This limits the depth of xacro macros and includes. It is high because xacro writes loops as recursion."""
OPERATIONS = 1_000_000
"""This limits the operations in all the xacro expressions of one robot."""
XACRO_VALUE_SIZE = 100_000
"""This limits the characters and items in one xacro value, or in one YAML file with its aliases expanded."""
YAML_BYTES = 256 * 2**10
PACKAGES = 200
"""One URDF robot may name this many packages."""
MISSING_FILES = 500
"""One URDF robot may name this many missing files, each of which is searched for in many places."""
LINKS = 10_000
"""One URDF robot may have this many links."""
STEP_BYTES = 128 * 2**20
STEP_PARTS = 2_000
STEP_SECONDS = 180.0
"""The conversion of one STEP file may take this long, and `STEP_MEMORY` bytes."""
STEP_MEMORY = 4 * 2**30


class LimitError(LinkworkError):
    """A limit was passed. This ends a load even where a fault of another kind would be passed over."""
