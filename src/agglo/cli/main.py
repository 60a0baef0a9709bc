"""The command: its list of subcommands, its exit codes, and Ctrl-C."""

import os
import sys
import threading
from typing import Annotated

import typer

import agglo
from agglo.cli import commands
from agglo.core.errors import BackendError, InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in commands.COMMANDS:
    app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"agglo {agglo.__version__}")
        raise typer.Exit


@app.callback()
def _agglo(
    _version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Exact hierarchical clustering, fast and without the distance matrix."""


def run(arguments: list[str] | None = None) -> int:
    """The exit code: 0; 1 if a cluster of machines failed; or 2 for bad input."""
    from agglo.core.text import as_options

    try:
        app(arguments, prog_name="agglo")
    except SystemExit as ending:
        return int(ending.code or 0)
    except InputError as error:
        print(as_options(str(error)), file=sys.stderr)
    except BackendError as error:
        print(as_options(str(error)), file=sys.stderr)
        return 1
    except MemoryError:
        print("There is not enough memory for this input. Use a part of it.", file=sys.stderr)
    return 2


def main() -> None:
    """Work on a second thread, so that this one is free to answer Ctrl-C in any phase."""
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", lambda **_: None)(errors="backslashreplace")
    codes: list[int] = []
    worker = threading.Thread(target=lambda: codes.append(run()), daemon=True)
    try:
        worker.start()
        while worker.is_alive():
            worker.join(0.1)
    except KeyboardInterrupt:
        if output := sys.modules.get("agglo.core.output"):
            output.discard_drafts()
        os.write(2, b"\nStopped.\n")
        os._exit(130)
    sys.exit(codes[0] if codes else 1)
