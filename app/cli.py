"""The program's entry. Its commands and their options are in `app.commands`."""

import os
import sys

BAD_INPUT = 2
COMMANDS = ("open", "run", "serve", "check", "doctor", "launcher")


def main() -> None:
    # Linkwork's matrices are small. OpenBLAS's threads would only spin on the cores that drawing and stepping need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        _dispatch(sys.argv[1:])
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
            from app.gui import open_window

            sys.exit(open_window(arguments[1:], None))
        from app.commands import cli

        cli(arguments, prog_name="linkwork")
    except LinkworkError as error:
        print(error, file=sys.stderr)
        sys.exit(BAD_INPUT)
