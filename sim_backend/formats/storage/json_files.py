"""Reading Linkwork's own JSON files, which users also mend by hand."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import TypeVar

import msgspec

from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes
from sim_backend.model.source import LinkworkError, Problem

_Record = TypeVar("_Record")


def read_json(file: Path, record: type[_Record], refusal: str, limit: int = limits.TEXT_BYTES) -> _Record:
    """Return a file's content as a `record`, or raise `LinkworkError`. The cause replaces the `{}` of `refusal`."""
    try:
        # Unlike msgspec, the json module takes a byte-order mark and lone surrogates, and gives an error's line.
        content = json.loads(read_bytes(file, limit), parse_float=_finite, parse_constant=_finite)
        return msgspec.convert(content, record)
    except (LinkworkError, ValueError, RecursionError, msgspec.ValidationError) as error:
        message = refusal.replace("{}", str(getattr(error, "msg", error)).rstrip("."))
        raise LinkworkError(Problem(message, str(file), getattr(error, "lineno", 0))) from error


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return number
