"""Traces through Rust's fat LTO, whose merged module is too large to be followed whole."""

from passexplorer.store.data import TraceData
from passexplorer.store.link_steps import MERGE

ONLY_OWN_CRATES = (
    "With fat LTO, a trace follows at most the functions of your own crates, and not the standard "
    "library's."
)


def has_merged_crates(data: TraceData) -> bool:
    """Whether a trace goes through Rust's fat LTO."""
    return data.language == "rust" and MERGE in data.strings


def follow_same_functions(first: TraceData, second: TraceData) -> bool:
    """Whether two traces were asked to follow the same functions, so that they can be compared."""
    followed = set(first.followed_functions), set(second.followed_functions)
    if has_merged_crates(first) and has_merged_crates(second):
        # The user's crates may have other functions in one run than in the other.
        return not followed[0].isdisjoint(followed[1])
    if has_merged_crates(first) and not followed[1]:
        return True
    if has_merged_crates(second) and not followed[0]:
        return True
    return followed[0] == followed[1]
