"""One line about each opcode, flag, attribute and intrinsic, for the viewer to show."""

import functools
import tomllib
from pathlib import Path


@functools.cache
def explanations() -> dict[str, str]:
    """Returns the explanation of each term in glossary.toml, from all of its tables.

    Metadata keeps its "!", and a debug record its "#". An intrinsic has no "@" and no type
    suffix: drop dotted suffixes from its name until a term matches, which may be its family's.
    """
    tables = tomllib.loads(Path(__file__).with_name("glossary.toml").read_text(encoding="utf-8"))
    return {term: text for table in tables.values() for term, text in table.items()}
