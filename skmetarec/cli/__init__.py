"""The command line. Heavy libraries load only once a command runs."""

from ._parser import main

__all__ = ["main"]
