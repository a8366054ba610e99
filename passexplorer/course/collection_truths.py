"""Holds an answer against a truth that has members: a collection, or a mapping.

Each member has a judge of its own, so a member may be typed in every way that it could be alone.
"""

import functools
import inspect
import itertools
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
import pandas as pd

from passexplorer.course import spellings
from passexplorer.errors import InputError
from passexplorer.support.markup import counted

# Returns what is wrong with an answer, or "" if it is right.
Judge = Callable[[object], str]
_MOST_GENERATED = 100_000
_STATES_AN_ORDER = re.compile(spellings.ARROW)


@functools.lru_cache(1024)
def _items_from(iterator: Iterator[object]) -> tuple[object, ...]:
    """Returns all that an iterator yields, and the same when a cell that checks it runs again."""
    if inspect.isgenerator(iterator) and inspect.getgeneratorstate(iterator) == "GEN_CLOSED":
        raise InputError("This generator has been used up already. Make a list of it first.")
    items = tuple(itertools.islice(iterator, _MOST_GENERATED + 1))
    if len(items) > _MOST_GENERATED:
        raise InputError(f"This generator yields over {_MOST_GENERATED:,} items, and may not end.")
    return items


def members_of(value: object) -> Sequence[object] | None:
    """Returns the members of a collection, or the rows of a table. For one thing, returns None."""
    if isinstance(value, pd.DataFrame):
        if len(value.columns) == 1:
            return list(value.iloc[:, 0])
        return list(value.itertuples(index=False, name=None))
    if isinstance(value, Iterator):
        return _items_from(value)  # type: ignore[arg-type]
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return [value[()]]
    if isinstance(value, Mapping) and value:
        return list(value.items())
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return None
    return list(value)


def _count_pairs(judges: Sequence[Judge], members: Sequence[object]) -> int:
    """Returns how many members can each be given a judge of their own that accepts them.

    One member may satisfy several judges, so an earlier choice may have to be moved.
    """
    member_of_judge: dict[int, int] = {}

    def find_judge(member: int, tried: set[int]) -> bool:
        # Free judges come first, so that a choice is moved only when it must be.
        for judge in sorted(range(len(judges)), key=member_of_judge.__contains__):
            if judge in tried or judges[judge](members[member]):
                continue
            tried.add(judge)
            if judge not in member_of_judge or find_judge(member_of_judge[judge], tried):
                member_of_judge[judge] = member
                return True
        return False

    return sum(find_judge(member, set()) for member in range(len(members)))


def _objection_to_members(extra: int, missing: int, noun: str) -> str:
    """Returns a sentence that says how many items or keys are wrong, and how many are missing."""
    faults = []
    if extra:
        verb = "does" if extra == 1 else "do"
        faults.append(f"has {counted(extra, noun)} that {verb} not belong there")
    if missing:
        faults.append(f"is missing {counted(missing, noun)}")
    return f"Your answer {', and '.join(faults)}."


@dataclass(frozen=True)
class CollectionJudge:
    """Accepts an answer that has one member for each of `judges`."""

    judges: Sequence[Judge]
    is_ordered: bool
    # In a set, naming a member twice is no mistake.
    is_set: bool
    # Whether the members are tuples, such as edges, so that one tuple may be the whole answer.
    holds_tuples: bool
    # Whether "a -> b" is a claim about the order, as it is unless the truth is a set.
    heeds_arrows: bool

    def _readings(self, answer: object) -> list[Sequence[object]]:
        """Returns each list of members that an answer may stand for."""
        if answer is None:
            return [[], [None]]
        if isinstance(answer, str):
            if not self.judges:
                is_empty = spellings.means_nothing(spellings.without_brackets(answer))
                return [[] if is_empty else spellings.ways_to_split(answer)[0] or [answer]]
            readings: list[Sequence[object]] = [*spellings.ways_to_split(answer)]
            # Where members are pairs, the commas are likelier than the arrows to divide them.
            return [*readings[::-1], [answer]] if self.holds_tuples else readings
        members = members_of(answer)
        if members is None:
            return [[answer]]
        if self.holds_tuples and isinstance(answer, tuple) and members:
            return [members, [answer]]
        return [members]

    def _mistakes_in(self, members: Sequence[object]) -> tuple[int, int]:
        """Returns how many of the members are too many, and how many are missing."""
        paired = _count_pairs(self.judges, members)
        extra = len(members) - paired
        if self.is_set and extra:
            extra = sum(all(judge(member) for judge in self.judges) for member in members)
        return extra, len(self.judges) - paired

    def _objection_to_order(self, answer: object, members: Sequence[object]) -> str:
        """Returns the objection to the order of members that are otherwise right."""
        has_arrows = isinstance(answer, str) and _STATES_AN_ORDER.search(answer)
        is_chain = has_arrows and self.heeds_arrows and not self.holds_tuples
        if len(members) < 2 or not (self.is_ordered or is_chain):
            return ""
        if isinstance(answer, set | frozenset):
            return "The order matters here, and a set has none. Write a list, in square brackets."
        if any(judge(member) for judge, member in zip(self.judges, members, strict=True)):
            return "Those are the right ones, but their order matters too."
        return ""

    def __call__(self, answer: object) -> str:
        """Returns the objection to the reading of an answer that comes nearest, or ""."""
        objections = []
        for members in self._readings(answer):
            extra, missing = self._mistakes_in(members)
            if extra or missing:
                objection = _objection_to_members(extra, missing, "item")
            else:
                objection = self._objection_to_order(answer, members)
            if not objection:
                return ""
            objections.append((missing, objection))
        _, nearest_objection = min(objections, key=operator.itemgetter(0))
        return nearest_objection


def _pair_in(entry: object) -> Sequence[object] | None:
    """Returns the key and the value of one entry, which is a pair or text such as "a: 1"."""
    if isinstance(entry, str):
        parts: Sequence[object] | None = spellings.split_at(
            rf"{spellings.ARROW}|[:=,]", spellings.without_brackets(entry)
        )
    else:
        parts = None if isinstance(entry, Set) else members_of(entry)
    return parts if parts is not None and len(parts) == 2 else None


def _pairs_in(answer: object) -> list[Sequence[object]] | None:
    """Returns the keys and values of an answer, or None if it is not written as a mapping."""
    entries: Sequence[object] | None
    if isinstance(answer, pd.Series):
        entries = list(answer.items())
    elif spellings.means_nothing(answer):
        entries = []
    elif isinstance(answer, str):
        entries = spellings.split_at(r"[\n;,]", spellings.without_brackets(answer))
    else:
        entries = members_of(answer)
    if entries is None:
        return None
    pairs = [pair for pair in map(_pair_in, entries) if pair]
    return pairs if len(pairs) == len(entries) else None


@dataclass(frozen=True)
class MappingJudge:
    """Accepts an answer that has the same keys as the truth, and a right value for each."""

    key_judges: Sequence[Judge]
    value_judges: Sequence[Judge]

    def __call__(self, answer: object) -> str:
        """Returns the objection to an answer, which names a wrong value's key, or ""."""
        pairs = _pairs_in(answer)
        if pairs is None:
            return 'The answer is a dict, as in {"name": value}.'
        paired = _count_pairs(self.key_judges, [key for key, _ in pairs])
        extra, missing = len(pairs) - paired, len(self.key_judges) - paired
        if extra or missing:
            return _objection_to_members(extra, missing, "key")
        judges = list(zip(self.key_judges, self.value_judges, strict=True))
        for key, value in pairs:
            objections = [judge(value) for judge_key, judge in judges if not judge_key(key)]
            if all(objections):
                return f"For {key}: {objections[0]}"
        return ""
