"""The modules of one running Python plug-in, as a package that no other instance shares."""

from __future__ import annotations

import builtins
import importlib
import itertools
import sys
import types
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from sim_backend.formats.storage.python_modules import is_installed

PACKAGE_PREFIX = "linkwork_controller_"
_numbers = itertools.count()


class PrivatePackage:
    """Imports a plug-in's modules from code that has been checked for consent, and never from the disk.

    `codes` has the compiled modules by name, the plug-in's own first. In them, `import helper` gives this package's
    `helper`. The object is the finder and the loader of the package, as `importlib` defines those.
    """

    def __init__(self, codes: Mapping[str, types.CodeType]) -> None:
        self.codes, self._name = codes, f"{PACKAGE_PREFIX}{next(_numbers)}"
        self.main, *others = codes
        self._folders = {"", *(name[:at] for name in others for at, letter in enumerate(name) if letter == ".")}
        self._tops = {name.partition(".")[0] for name in others}
        if not is_installed(self.main):
            self._tops.add(self.main)
        self._builtins = vars(builtins) | {"__import__": self._import}
        sys.meta_path.insert(0, self)

    def load(self, name: str) -> types.ModuleType:
        """Return a module, after running its code if it has not been imported yet."""
        return importlib.import_module(f"{self._name}.{name}")

    def loaded(self) -> dict[str, types.ModuleType]:
        """Return the modules that have been imported, by name."""
        found = ((name, sys.modules.get(f"{self._name}.{name}")) for name in (*self.codes, *sorted(self._folders)))
        return {name: module for name, module in found if module}

    def forget(self, name: str) -> None:
        """Make the next import of a module run its code again."""
        parent, _, last = f"{self._name}.{name}".rpartition(".")
        module = sys.modules.pop(f"{self._name}.{name}", None)
        if parent in sys.modules and getattr(sys.modules[parent], last, None) is module:
            vars(sys.modules[parent]).pop(last, None)

    def close(self) -> None:
        for name in self.loaded():
            self.forget(name)
        sys.modules.pop(self._name, None)
        sys.meta_path.remove(self)

    def find_spec(self, full_name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        top, _, name = full_name.partition(".")
        if top != self._name or (name not in self.codes and name not in self._folders):
            return None
        is_package = name in self._folders or Path(self.codes[name].co_filename).name == "__init__.py"
        return ModuleSpec(full_name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: types.ModuleType) -> None:
        if code := self.codes.get(module.__name__.partition(".")[2]):
            vars(module).update(__file__=code.co_filename, __builtins__=self._builtins)
            exec(code, vars(module))

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> types.ModuleType:
        top = name.partition(".")[0]
        if level or top not in self._tops:
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self._name}.{name}", globals, locals, fromlist)
        return module if fromlist else self.load(top)
