"""What an option means when it is given twice, on the command line or after %%passes."""

import argparse
from typing import Any


class Joined(argparse.Action):
    """An argparse action that joins the values of a repeated option with spaces."""

    def __call__(
        self, _: Any, namespace: argparse.Namespace, value: Any, option: Any = None
    ) -> None:
        """Appends this value to the option's earlier values."""
        setattr(namespace, self.dest, f"{getattr(namespace, self.dest)} {value}".strip())


class Once(argparse.Action):
    """An argparse action that refuses an option that is repeated with a different value."""

    def __call__(
        self, _: Any, namespace: argparse.Namespace, value: Any, option: Any = None
    ) -> None:
        """Stores the value, unless the option already has a different one."""
        first = getattr(namespace, self.dest)
        if first not in (None, value):
            raise argparse.ArgumentError(self, f"is given twice, as {first} and {value}")
        setattr(namespace, self.dest, value)
