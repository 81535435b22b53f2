import importlib

from sim_backend import compiling

KERNELS = """
from sim_backend.compiled import helper, kernel

@helper
def double(x):
    return 2 * x

@helper
def square(x):
    return x * x

@kernel
def both(x):
    return double(square(x))
"""


def test_a_compilation_tells_how_far_it_is_and_a_compiled_kernel_is_silent(write, tmp_path, monkeypatch):
    write("fresh_package/kernels.py", KERNELS)
    monkeypatch.syspath_prepend(tmp_path)
    both, told = importlib.import_module("fresh_package.kernels").both, []
    with compiling.watching(lambda _doing, done: told.append(done)):
        assert both(3.0) == both(-3.0) == 18
    assert told == sorted(set(told))
    assert (told[0], len(told), told[-1]) == (0, 4, 1)
