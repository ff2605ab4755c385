"""The `surefix` command. Command modules import their heavy libraries only when they run."""

import gc
import sys
from typing import Annotated

import typer

import surefix
from surefix.cli import keys
from surefix.cli.backup import backup, restore
from surefix.cli.demo import demo
from surefix.cli.evaluate import evaluate
from surefix.cli.fit import fit
from surefix.cli.locate import locate
from surefix.cli.serve import serve, worker
from surefix.errors import InputError
from surefix.formats.scans.summary import OptionRequiredError

app = typer.Typer(
    help="Indoor Wi-Fi positioning that says how sure it is.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts faster
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"surefix {surefix.__version__}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    pass


app.command()(demo)
app.command()(fit)
app.command()(locate)
app.command()(evaluate)
app.command()(serve)
app.command()(worker)
app.command()(backup)
app.command()(restore)
app.command()(keys.pair)
app.add_typer(keys.app, name="keys")


def main() -> None:
    """Run the command line. An error in the input is reported in one line, with exit status 1."""
    if sys.argv[1:2] == ["locate"]:
        gc.disable()  # it makes no reference cycles, and collecting during its imports is slow
    try:
        app()
    except OptionRequiredError as error:
        sys.exit(f"Error: {error.format_message('shell')}")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
    except MemoryError:
        sys.exit("Error: out of memory")
    finally:
        gc.freeze()  # the collection at exit would visit every object of every imported module
