"""The program's entry. Its commands and their options are in `app.cli.commands`."""

import errno
import io
import os
import sys

from app.exit_status import BAD_INPUT

COMMANDS = ("open", "run", "study", "serve", "check", "export", "mark", "doctor", "launcher")
_OUTPUT_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE, errno.EIO, errno.EBADF)


def main() -> None:
    # Linkwork's matrices are small. OpenBLAS's threads would only spin on the cores that drawing and stepping need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name or a unit may have a character that the terminal lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            _dispatch(sys.argv[1:])
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except OSError as error:
        if error.errno not in _OUTPUT_FAULTS or error.filename:
            raise
        print(f"The output cannot be written: {error.strerror}.", file=sys.stderr)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits.
        sys.exit(BAD_INPUT)
    except ModuleNotFoundError as error:
        print(f"{error}. `linkwork doctor` gives the command that installs it.", file=sys.stderr)
        sys.exit(BAD_INPUT)


def _dispatch(arguments: list[str]) -> None:
    from sim_backend.model.source import LinkworkError

    if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help"):
        arguments.insert(0, "open")
    try:
        # With no option to parse, typer would only delay the window, by a tenth.
        if arguments[0] == "open" and not any(word.startswith("-") for word in arguments):
            from app.window.startup import open_window

            sys.exit(open_window(arguments[1:], None))
        from app.cli.commands import cli
        from sim_backend import progress

        with progress.printing_compilations():
            cli(arguments, prog_name="linkwork")
    except LinkworkError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
