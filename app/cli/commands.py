"""The commands and their options. Each imports what it needs when it runs, so that `run` and `check` never load Qt."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.study import study
from app.exit_status import BAD_INPUT
from sim_backend.model.source import LinkworkError
from sim_backend.service import DEFAULT_PORT, LOOPBACK

cli = typer.Typer(
    help="A workbench for articulated machines. With no command, or with only files, it opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Source = Annotated[str, typer.Argument(metavar="FILE", help="A robot or a scene, by name or by path.")]
Script = Annotated[Path | None, typer.Option(metavar="FILE", help="Console commands to carry out, one a line.")]
Trust = Annotated[bool, typer.Option("--trust", help="Run plug-in controllers, which are code, without asking.")]
Port = Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="The service's port; 0 is any free one.")]
Listen = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Where the service listens. 0.0.0.0 opens it to other computers.")
]
Variables = Annotated[
    list[str] | None, typer.Option("--var", metavar="NAME=VALUE", help="Override a variable of the file.")
]


@cli.command("open")
def open_(
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE]...", help="Robots, or a scene.")] = None,
    script: Script = None,
    trust: Trust = False,
    serve: Annotated[bool, typer.Option("--serve", help="Start the web service, and print its link.")] = False,
    port: Port = DEFAULT_PORT,
    listen: Listen = LOOPBACK,
) -> None:
    """Open the window. The word "open" may be left out."""
    from app.window.startup import open_window

    if not serve and (port, listen) != (DEFAULT_PORT, LOOPBACK):
        raise LinkworkError("--port and --listen are for the service, so they need --serve.")
    raise typer.Exit(open_window(files or [], script, trust=trust, serve=(port, listen) if serve else None))


@cli.command()
def run(
    source: Source,
    seconds: Annotated[str, typer.Option(metavar="S", help="Simulated time to run for, after any script.")] = "0",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="SIGNAL=VALUE", help="Write a signal at the start.")
    ] = None,
    wanted: Annotated[
        list[str] | None, typer.Option("--get", metavar="SIGNAL", help="Print a signal's final value.")
    ] = None,
    programs: Annotated[
        list[str] | None, typer.Option("--program", metavar="NAME", help="Run a program first. Several run at once.")
    ] = None,
    script: Script = None,
    variables: Variables = None,
    trust: Trust = False,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write the joints, and what --get names, at every step.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Check the cables, over the script or else the scene's program."),
    ] = None,
    finer: Annotated[
        bool, typer.Option("--finer", help="For the report, repeat the run with half the segment length and step.")
    ] = False,
) -> None:
    """Simulate without a window, and print final values as one JSON object."""
    from app.cli.run import run as run_headless

    if finer and not report:
        raise LinkworkError("--finer is for the report, so it needs --report.")
    overrides = dict(_pairs(variables))
    status = run_headless(
        source, seconds, _pairs(settings), wanted or [], script, overrides, trust, record, report, finer, programs or []
    )
    raise typer.Exit(status)


cli.command()(study)


@cli.command()
def serve(
    source: Source,
    port: Port = DEFAULT_PORT,
    listen: Listen = LOOPBACK,
    variables: Variables = None,
    trust: Trust = False,
) -> None:
    """Simulate in real time without a window, for browsers, scripts and other windows. Print the link."""
    from app.cli.serve import serve as serve_headless

    serve_headless(source, port, listen, dict(_pairs(variables)), trust=trust)


@cli.command()
def check(
    source: Source,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Count warnings as errors.")] = False,
    variables: Variables = None,
) -> None:
    """Read a file, and list its contents and its problems."""
    from app.cli.check import check as check_headless

    passed = check_headless(source, dict(_pairs(variables)), as_json=as_json, strict=strict)
    raise typer.Exit(0 if passed else BAD_INPUT)


@cli.command()
def mark(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Holds a .py file, folder or zip for each student.")],
    script: Annotated[Path, typer.Option(metavar="FILE", help="Console commands. Each expect is one mark.")],
    scene: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The lab, in which each student's controller runs. Without it, bundles run."),
    ] = None,
    controller: Annotated[
        str | None, typer.Option(metavar="NAME", help="The plug-in that the students wrote, if the lab has several.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Write the table there.")] = None,
    wanted: Annotated[
        list[str] | None, typer.Option("--get", metavar="SIGNAL", help="Add a signal's final value to the table.")
    ] = None,
    variables: Variables = None,
    timeout: Annotated[int, typer.Option(metavar="S", min=1, help="Seconds by the clock for each student.")] = 120,
    memory: Annotated[int, typer.Option(metavar="MB", min=1, help="Megabytes for each student.")] = 2000,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, max=256, help="How many students run at once.")] = 1,
    trust: Annotated[bool, typer.Option("--trust", help="Run the students' code, with your permissions.")] = False,
) -> None:
    """Run each student's controller or bundle against a script, and write one table."""
    from app.cli.mark import mark as mark_class
    from sim_backend.marking.marks import Assignment

    assignment = Assignment(
        script, scene or "", controller or "", wanted or [], dict(_pairs(variables)), timeout, memory
    )
    mark_class(folder, assignment, out, jobs, trust=trust)


@cli.command()
def export(
    source: Source,
    target: Annotated[Path, typer.Argument(metavar="OUT", help="A .urdf, .mjcf, .glb or .zip file.")],
    seconds: Annotated[str, typer.Option(metavar="S", help="For a .glb: time to run for, after any script.")] = "0",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="SIGNAL=VALUE", help="For a .glb: write a signal at the start.")
    ] = None,
    script: Script = None,
    variables: Variables = None,
    trust: Trust = False,
) -> None:
    """Write URDF with a ROS package, MJCF, GLB with the motion, or a bundle. List what the format cannot hold."""
    from app.cli.export import export as export_headless

    export_headless(source, target, seconds, _pairs(settings), script, dict(_pairs(variables)), trust)


@cli.command()
def doctor() -> None:
    """Check graphics, gamepads and versions, and give the command that mends what is missing."""
    from app.cli.doctor import examine

    raise typer.Exit(examine())


launcher_cli = typer.Typer(help="Add Linkwork to the start menu, or take it out.", no_args_is_help=True)
cli.add_typer(launcher_cli, name="launcher")


@launcher_cli.command()
def install() -> None:
    """Add the entry, or renew it after Linkwork has moved."""
    from app.launcher import entry

    print(f"Linkwork is in the start menu: {entry.install()}")


@launcher_cli.command()
def remove() -> None:
    """Take the entry out."""
    from app.launcher import entry

    print(f"Removed {place}" if (place := entry.remove()) else "Linkwork is not in the start menu.")


def _pairs(options: list[str] | None) -> list[tuple[str, str]]:
    pairs = [option.partition("=") for option in options or ()]
    for name, equals, _ in pairs:
        if not equals:
            raise LinkworkError(f'"{name}" needs a value, as in {name}=1.')
    return [(name.strip(), value) for name, _, value in pairs]
