"""Loading a compiled library from the cache, and compiling it in another process if it is not there.

Importing numba and reading its cache takes over a second. Loading plain object code takes a twentieth of that.
"""

from __future__ import annotations

import contextlib
import ctypes
import functools
import hashlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sim_backend import folders, progress
from sim_backend.model.source import LinkworkError

ENTRY = "linkwork_entry"
_COMPILING = "Compiling the solver, this once"
_BACKEND = Path(__file__).resolve().parents[1]
_KERNELS = re.compile(rb"^\s*from sim_backend\.native\.kernels import", re.MULTILINE)
_VERSIONS_KEPT = 7
_OPTIMISING = 0.3
"""The share of the time to compile that comes after the last function, when they are all optimised together."""


@functools.cache
def _llvm() -> Any:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


def _processor() -> tuple[str, str]:
    return _llvm().get_host_cpu_name(), _llvm().get_host_cpu_features().flatten()


def _folders() -> tuple[Path, Path]:
    """Return where compiled libraries are kept: with the installation or, if that is read-only, in the user's cache."""
    return _BACKEND / "native" / "__pycache__", folders.cache() / "kernels"


def target_machine() -> Any:
    """Return LLVM's description of this processor, set up for code that is loaded into a running process."""
    name, features = _processor()
    target = _llvm().Target.from_triple(_llvm().get_process_triple())
    return target.create_target_machine(cpu=name, features=features, opt=3, codemodel="jitdefault", jit=True)


class Library:
    """The compiled form of one module's `run`.

    It is compiled again after an edit to a kernel or a record in its `packages`.
    """

    def __init__(self, module: str, packages: tuple[str, ...]) -> None:
        self._module, self._packages = module, packages

    @functools.cached_property
    def run(self) -> Callable[[int, int], int]:
        """The entry point, which takes the address of a `TableSet` and a command."""
        llvm = _llvm()
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(self.object_code()))
        self._engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_int64)
        return prototype(self._engine.get_function_address(ENTRY))

    def object_code(self) -> bytes:
        """Return the library from the cache, where it is put first if it is missing or damaged."""
        if code := self._cached():
            return code
        progress.tell(_COMPILING, 0.0)
        code = self._compile_once(_folders()[0 if os.access(_BACKEND / "native", os.W_OK) else 1])
        progress.tell(_COMPILING, 1.0)
        return code

    def _compile_once(self, folder: Path) -> bytes:
        from filelock import FileLock

        code = b""
        # A cache that cannot be written costs the next run a compilation, and this run nothing.
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / f"{self._module}.lock"):  # Another process may be compiling the same library.
                if not (code := self._cached()):
                    code = self._compile()
                    for stale in sorted(folder.glob(f"{self._module}-*.bin"), key=os.path.getmtime)[:-_VERSIONS_KEPT]:
                        stale.unlink()
                    (folder / self._name).write_bytes(hashlib.sha256(code).digest() + code)
        return code or self._compile()

    @functools.cached_property
    def _sources(self) -> list[bytes]:
        files = (file for package in self._packages for file in sorted((_BACKEND / package).rglob("*.py")))
        texts = ((file.stem, file.read_bytes()) for file in files)
        return [
            text for name, text in texts if name.endswith(("records", "layout", "kernels")) or _KERNELS.search(text)
        ]

    @functools.cached_property
    def _name(self) -> str:
        machine = repr((_processor(), _llvm().llvm_version_info, os.environ.get("NUMBA_BOUNDSCHECK")))
        return f"{self._module}-{hashlib.sha256(b''.join([machine.encode(), *self._sources])).hexdigest()[:20]}.bin"

    def _cached(self) -> bytes:
        for file in (folder / self._name for folder in _folders()):
            stored = file.read_bytes() if file.is_file() else b""
            if hashlib.sha256(stored[32:]).digest() == stored[:32]:
                return stored[32:]
        return b""

    def _compile(self) -> bytes:
        functions = sum(source.count(b"\n@kernel") + source.count(b"\n@inlined") for source in self._sources)
        # -P keeps the working folder, which may hold anybody's files, off the path of modules.
        command = [sys.executable, "-P", "-m", "sim_backend.native.compiler", self._module]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, (str(_BACKEND.parent), *sys.path)))}
        with tempfile.TemporaryFile() as errors:
            streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
            with subprocess.Popen(command, env=environment, **streams) as compiler:
                assert compiler.stdout
                while count := compiler.stdout.readline().strip():
                    progress.tell(_COMPILING, (1 - _OPTIMISING) * min(int(count) / functions, 1.0))
                code: bytes = compiler.stdout.read()
            if compiler.returncode:
                errors.seek(0)
                raise LinkworkError(f"The solver could not be compiled:\n{errors.read().decode(errors='replace')}")
        return code
