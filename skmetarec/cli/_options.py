"""The options that `recommend` and `compare` share."""

import argparse
import math

from ._input import add_input_arguments
from ._output import add_output_arguments

#: Each strategy's name on the command line, and its class.
STRATEGIES = {
    "smoothed": "SmoothedGreedyStrategy",
    "greedy": "GreedyStrategy",
    "greedy+": "GreedyPlusStrategy",
    "optimal": "OptimalStrategy",
    "clique": "CliqueStrategy",
    "mean": "MeanStrategy",
    "top-k": "TopKStrategy",
    "random": "RandomStrategy",
    "active": "ActiveStrategy",
    "meta-feature": "MetaFeatureStrategy",
}


def strategy_name(text: str) -> str:
    """Accept a strategy however it is spelled: Greedy+, greedy_plus, TopKStrategy."""

    def key(name: str) -> str:
        letters = filter(str.isalpha, name.lower().replace("+", "plus"))
        return "".join(letters).removesuffix("strategy").removesuffix("s")

    known = {
        key(alias): name for name, kind in STRATEGIES.items() for alias in (name, kind)
    }
    return known.get(key(text), text)


def count(text: str) -> int:
    """Parse a whole number from 1 up."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"got {text!r}, expected a whole number >= 1")
    return int(text)


def number(text: str) -> float:
    """Parse a finite number."""
    if not math.isfinite(value := float(text)):
        raise ValueError(text)
    return value


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the input, the success rules, the side tables and the output."""
    add_input_arguments(parser)
    rules = parser.add_argument_group(
        "what counts as success (default: none; scores are scaled per dataset)"
    ).add_mutually_exclusive_group()
    for flag, letter, meaning in (
        ("--quantile", "Q", "beat this share of the algorithms, such as 0.9"),
        ("--threshold", "SCORE", "be at least as good as this score"),
        ("--tolerance", "GAP", "be within this much of the dataset's best"),
    ):
        rules.add_argument(flag, type=number, metavar=letter, help=meaning)
    rules.add_argument(
        "--solved",
        action="store_true",
        help="finish without failure or time-out, as in ASlib",
    )
    group = parser.add_argument_group("learning")
    group.add_argument(
        "--cost",
        nargs="?",
        const=True,
        metavar="FILE",
        help="prefer cheap algorithms, by a table of run times, or without FILE by "
        "the times that come with the scores",
    )
    group.add_argument(
        "--features",
        metavar="FILE",
        help="meta-features of the past datasets, a row each",
    )
    group.add_argument(
        "--missing",
        choices=["worst", "impute"],
        default="worst",
        help="a missing result is a failure (default), or was not run and is estimated",
    )
    group.add_argument(
        "--folds",
        type=count,
        metavar="N",
        help="held-out folds (default: one per dataset up to 100, else 10)",
    )
    group.add_argument("--n-jobs", type=int, metavar="N", help="folds to run at once")
    add_output_arguments(parser)
