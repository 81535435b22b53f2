import importlib
import os
import subprocess
import sys

import pytest

from sim_backend import progress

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
    with progress.listening(lambda _doing, done: told.append(done)):
        assert both(3.0) == both(-3.0) == 18
    assert told == sorted(set(told))
    assert (told[0], len(told), told[-1]) == (0, 4, 1)


@pytest.fixture
def run(write, tmp_path):
    """Run a kernel that spans three packages in a new process. Return its result, and whether it was compiled."""
    header = "from sim_backend.compiled import helper, kernel\n"
    write("made/solver/inner/step.py", header + "from made.shared.a import f\n@kernel\ndef step(x): return f(x)")
    write("made/shared/a.py", header + "from made.data.sizes import SIZE\n@helper\ndef f(x): return x * SIZE")
    write("made/data/sizes.py", "SIZE = 2")
    program = "from made.solver.inner.step import step; print(step(3), len(step.stats.cache_misses))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run():
        output = subprocess.check_output([sys.executable, "-B", "-c", program], cwd=tmp_path, env=environment)
        result, misses = map(int, output.split())
        return result, bool(misses)

    return run


def test_a_damaged_cache_is_compiled_again_and_then_serves_again(run, tmp_path):
    assert run() == (6, True)
    for damage in (lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:999] + data[999:][::-1]):
        for file in (tmp_path / "cache").rglob("*.nb?"):
            file.write_bytes(damage(file.read_bytes()))
        assert run() == (6, True)
    assert run() == (6, False)


def test_an_edit_to_any_source_of_a_kernel_compiles_it_again_and_no_other_edit_does(run, write):
    run()
    write("made/data/unused.py", "OTHER = 1")
    assert run() == (6, False)
    write("made/data/sizes.py", "SIZE = 5")
    assert run() == (15, True)
    write("made/solver/notes.py", "OTHER = 1")
    assert run() == (15, True)
