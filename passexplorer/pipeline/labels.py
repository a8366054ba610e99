"""How a setting is presented in a form. Each table of settings gives one label to each."""

from typing import NamedTuple


class Label(NamedTuple):
    """A setting's title in words, a line of help, and its place in the form."""

    # The heading that it comes under, such as "Loops".
    group: str
    title: str
    help: str
    # Whether few users need it, so that the form folds it away.
    is_rare: bool = False
