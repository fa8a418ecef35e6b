"""The commands, and the one place where errors become messages."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from .. import __version__
from .._text import printable
from . import _compare, _recommend, _winner

_COMMANDS = {
    "recommend": (
        _recommend,
        "print the order in which to try the algorithms",
        """\
  skmetarec recommend                          the built-in scikit-learn classifiers
  skmetarec recommend results.csv --top 5
  skmetarec recommend errors.xlsx --lower-is-better --quantile 0.9
  skmetarec recommend results.csv --cost seconds.csv --budget 600
  skmetarec recommend results.csv --features past.csv --for new.csv""",
    ),
    "compare": (
        _compare,
        "compare the strategies on held-out datasets",
        """\
  skmetarec compare results.csv
  skmetarec compare runs.parquet --score auc --output table.csv
  skmetarec compare SAT11-HAND/ --solved --plot curves.png""",
    ),
    "winner": (
        _winner,
        "pick a competition's winners from two leaderboards",
        """\
  skmetarec winner public.csv private.csv
  skmetarec winner dev.csv final.csv -k 3 --output report.md""",
    ),
}


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of all commands."""
    first_examples = (examples.splitlines()[0] for *_, examples in _COMMANDS.values())
    parser = argparse.ArgumentParser(
        prog="skmetarec",
        description="Learn from past results in which order to try algorithms.",
        epilog="\n".join(["examples:", *first_examples]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action="version", version=f"skmetarec {__version__}"
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module, purpose, examples) in _COMMANDS.items():
        command = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose.capitalize()}.",
            epilog=f"examples:\n{examples}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status.

    Parameters
    ----------
    argv : list of str, default=None
        The arguments; by default those of the process.

    Returns
    -------
    status : int
        0 on success.

    Examples
    --------
    >>> from skmetarec.cli import main
    >>> main(["recommend", "no-such-file.csv"])
    1
    """
    args = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            args.run(args)
            sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left, as `head` does; the flush at exit must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, ImportError) as error:
        file = getattr(error, "filename", None)
        _say(
            "error",
            f"{file}: {error.strerror}."
            if file and isinstance(error, OSError)
            else error,
        )
        return 1
    except Exception as error:
        _say("unexpected error", f"{type(error).__name__}: {error}")
        return 1
    return 0


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("warning", message)


def _say(kind: str, message: object) -> None:
    print(
        f"skmetarec: {kind}: {printable(message)}",
        file=sys.stderr,
    )
