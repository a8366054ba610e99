"""What a link decided about one function that a file calls, and that lies in another."""

from typing import NamedTuple


class Import(NamedTuple):
    """Whether the link brought a callee's body into the file, where it could be inlined."""

    # The callee's symbol.
    callee: str
    # The file that defines it; "" if none that the link optimises does.
    file: str
    imported: bool
    # Why it was or was not, in words.
    reason: str
    # Its instructions, as the link counts them, and the most that it could have had to be imported.
    size: int | None = None
    limit: int | None = None
