"""`linkwork mark`: run a class's submissions against the teacher's script."""

from __future__ import annotations

import sys
from pathlib import Path

from sim_backend.formats.storage.output import check_named_output, write_output
from sim_backend.marking.marks import Assignment, Mark
from sim_backend.marking.submissions import list_submissions
from sim_backend.model.source import LinkworkError

NEEDS_TRUST = (
    "Marking runs the students' code with your permissions: it can read, change and send any file that you can. "
    "The limits stop accidents, and are no sandbox. If you accept that, give --trust. "
    "For code that you cannot trust, use an account or a virtual machine that holds nothing else."
)


def mark(folder: Path, assignment: Assignment, out: Path | None, jobs: int, *, trust: bool) -> None:
    """Write the table to `out`, or else to standard output. Progress goes to standard error."""
    submissions = list_submissions(folder, [*assignment.files, *([out] if out else [])])
    inputs = [*assignment.files, *submissions.values()]
    if out:
        check_named_output(out, "a table", (".csv",), inputs)
    if not trust:
        raise LinkworkError(NEEDS_TRUST)
    marks = assignment.mark(submissions, jobs, _tell)
    table = assignment.table(marks)
    if out:
        write_output(out, table.encode("utf-8-sig", "replace"), inputs)  # Excel needs the mark to read accents.
    else:
        sys.stdout.write(table)
    print(f"{sum(it.result == 'passed' for it in marks)} of {len(marks)} passed.", file=sys.stderr)


def _tell(mark: Mark) -> None:
    line = f"{mark.student}: {mark.result}. {mark.note}".strip()
    sys.stderr.write("".join(filter(str.isprintable, line)) + "\n")
