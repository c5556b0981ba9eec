"""The command line: arguments, progress and messages. Commands import their work late, to start quickly."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys

import typer

from markerlab import __version__
from markerlab.errors import MarkerlabError

app = typer.Typer(
    help="Develop, compare and deploy diagnostic biomarker models across sites. Start with `markerlab demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in sorted(pkgutil.iter_modules(__path__, f"{__name__}."), key=lambda m: "studies" not in m.name):
    for command in getattr(importlib.import_module(module.name), "COMMANDS", ()):
        app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"markerlab {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    debug: bool = typer.Option(False, "--debug", help="Show tracebacks."),
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def main() -> None:
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]  # allowed in any place
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show
    gc.set_threshold(100_000)  # importing makes millions of objects, none of them garbage
    try:
        app(arguments, prog_name="markerlab")
    except Exception as error:
        if "--debug" in sys.argv:
            raise
        if isinstance(error, MarkerlabError):
            message = str(error)
        elif isinstance(error, OSError):
            cause = f"{error.filename or 'A file'}: {error.strerror or error}"
            message = f"{cause}. Check the path, its permissions and the disk."
        else:
            message = f"Unexpected {type(error).__name__}: {error}. Add --debug for the traceback."
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", 1))
    finally:
        atexit.register(gc.freeze)  # nor need they be swept on the way out
