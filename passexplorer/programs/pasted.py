"""Makes a whole module of IR that LLVM refuses as it was pasted, and says what that took."""

from collections.abc import Callable

from passexplorer.engine.limits import Limits
from passexplorer.ir import fragments
from passexplorer.programs import checking
from passexplorer.support.markup import list_briefly

# A note that has these words is about a module whose code cannot be run.
MADE_UP_LAYOUT = "a layout was made up for"
# Each repair, in order, and what to say of it.
_REPAIRS: list[tuple[Callable[[str], fragments.Mended], str]] = [
    (fragments.without_colours, "a terminal's colour codes were removed"),
    (fragments.without_banners, "lines that are not IR were left out ({})"),
    (fragments.with_names_quoted, "demangled names were read as they are spelled ({})"),
    (fragments.without_missing_metadata, "metadata that is missing was dropped ({})"),
    (fragments.with_attributes_from_comments, "the attributes {} were taken from a comment"),
    (fragments.with_comdats, "the comdats {} were defined"),
    (
        fragments.with_types,
        f"{MADE_UP_LAYOUT} {{}}, so sizes and offsets are not the real ones",
    ),
]


def complete_module(data: bytes, name: str, limits: Limits) -> tuple[bytes, str] | None:
    """Make a whole module of pasted IR. Returns it, and a note on what had to be assumed.

    Returns None if there is nothing to repair. Raises `InputError` if LLVM still refuses it.
    """
    text = checking.clean_input(data, name).decode(errors="surrogateescape")
    if checking.is_bitcode(data) or not fragments.has_definition(text):
        return None
    assumed = []
    for repair, description in _REPAIRS:
        text, repaired = repair(text)
        if repaired:
            assumed.append(description.format(list_briefly(part[:60] for part in repaired)))
    if undeclared := fragments.undeclared_globals(text):
        assumed.append(
            f"nothing is known of {list_briefly(undeclared)}, so each was declared as it is used"
        )
    if not assumed:
        return None
    if groups := fragments.missing_attribute_groups(text):
        assumed.append(f"the attributes {list_briefly(groups)} were taken to be none")
    whole = fragments.with_special_globals(text).encode(errors="surrogateescape")
    ir = checking.check(whole, name, limits, prints=True, is_incomplete=True)
    return ir.encode(), (
        f"This was not a whole module as LLVM prints it, so {'; '.join(assumed)}. "
        "Passes may do otherwise on the original."
    )
