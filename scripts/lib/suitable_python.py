"""Exits with 0, and prints its interpreter's path as JSON, if every library of constraints.txt has a wheel for it."""

import json
import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 13)

if __name__ == "__main__":
    usual_build = platform.python_implementation() == "CPython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
    print(json.dumps(sys.executable))  # JSON is ASCII, which every console's code page leaves as it is.
    sys.exit(not (usual_build and sys.maxsize > 2**32 and OLDEST <= sys.version_info[:2] <= NEWEST))
