"""The one way to write HTML: Jinja templates under `resources/`, which escape every value that they are given."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from sim_backend.folders import RESOURCES

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, /, **values: object) -> str:
    """Return the HTML of a template, which is named by its path under `resources/`."""
    return _environment().get_template(template).render(values)


@functools.cache
def _environment() -> Environment:
    import jinja2  # Most runs write no HTML, and should not wait for this import.

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
