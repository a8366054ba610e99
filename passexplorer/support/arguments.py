"""What an option means when it is given twice, on the command line or after %%passes."""

import argparse
from typing import Any


class Joined(argparse.Action):
    """Its values are words, and each use adds more."""

    def __call__(self, _: Any, given: argparse.Namespace, value: Any, option: Any = None) -> None:
        """Called by argparse for each use."""
        setattr(given, self.dest, f"{getattr(given, self.dest)} {value}".strip())


class Once(argparse.Action):
    """It has one value, so a second that differs is refused."""

    def __call__(self, _: Any, given: argparse.Namespace, value: Any, option: Any = None) -> None:
        """Called by argparse for each use."""
        if (first := getattr(given, self.dest)) not in (None, value):
            raise argparse.ArgumentError(self, f"is given twice, as {first} and {value}")
        setattr(given, self.dest, value)
