"""The program that compiles a library: `python -m sim_backend.native.compiler MODULE`.

The module has a function `run(tables, command)` and its `LAYOUT`. The program prints how many functions it has compiled
as it goes, then a blank line, then the object code. numba is told to optimise nothing, since it would optimise each
function again within every caller. The whole library is optimised once instead.
"""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

from sim_backend.native.library import ENTRY, target_machine

_NO_EXCEPTIONS = "define void @numba_gil_ensure(ptr %state) { unreachable }"
"""Kernels raise nothing. This removes the code that would report an exception, which calls into numba's runtime."""


def compile_library(module_name: str) -> bytes:
    """Return the object code of a module's `run`, under the name `ENTRY`."""
    os.environ["NUMBA_OPT"] = "0"
    from llvmlite import binding as llvm
    from numba.core import event

    from sim_backend.native.kernels import entry_point

    class Counter(event.Listener):  # type: ignore[misc]
        compiled = 0

        def on_start(self, _event: Any) -> None:
            pass

        def on_end(self, _event: Any) -> None:
            self.compiled += 1
            sys.stdout.buffer.write(b"%d\n" % self.compiled)
            sys.stdout.buffer.flush()

    module = importlib.import_module(module_name)
    with event.install_listener("numba:compile", Counter()):
        entry = entry_point(module.run, module.LAYOUT)
    code = llvm.parse_assembly(entry.inspect_llvm())
    code.link_in(llvm.parse_assembly(_NO_EXCEPTIONS))
    for symbol in (*code.functions, *code.global_variables):
        if symbol.name == entry.native_name:
            symbol.name = ENTRY
        elif not symbol.is_declaration:
            symbol.linkage = "internal"
    machine = target_machine()
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization, tuning.loop_vectorization = True, False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(code, passes)
    return bytes(machine.emit_object(code))


if __name__ == "__main__":
    object_code = compile_library(sys.argv[1])
    sys.stdout.buffer.write(b"\n" + object_code)
