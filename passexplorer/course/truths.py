"""Chooses how an answer is compared, from the kind of truth that the lecturer gave."""

import dataclasses
import functools
import math
import numbers
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal

import numpy as np
import pandas as pd

from passexplorer.course import single_truths, spellings
from passexplorer.course.collection_truths import CollectionJudge, Judge, MappingJudge, members_of
from passexplorer.errors import InputError
from passexplorer.ir.values import Loop, Value
from passexplorer.trace.step import Step

_SUPPORTED = (
    "a number, True or False, None, a string, a block, an instruction, a function, a loop, a step, "
    "a collection or a dict of those, or a Python function that takes the answer"
)


@dataclasses.dataclass(frozen=True)
class MarkingRules:
    """What the lecturer asked of `check`, and what a truth's place in a collection implies."""

    ordered: bool | None = None
    tolerance: float = 0
    # Set where a collection has two names that differ only in their capitals.
    capitals_matter: bool = False
    is_member: bool = False


def _is_missing(truth: object) -> bool:
    """Returns whether a truth is None, or what a table has in an empty cell."""
    if isinstance(truth, float | np.floating):
        return math.isnan(truth)
    return truth is None or truth is pd.NA


def _single_judge(truth: object, rules: MarkingRules) -> Judge | None:
    """Returns the judge for a truth that is one thing, or None for any other truth."""
    if isinstance(truth, Loop):
        truth = truth.header
    if isinstance(truth, Value) and truth.constant is not None:
        truth = truth.constant
    if _is_missing(truth):
        return single_truths.objection_to_nothing
    if isinstance(truth, bool | np.bool_):
        return functools.partial(single_truths.objection_to_truth_value, bool(truth))
    if isinstance(truth, numbers.Real | Decimal):
        return functools.partial(single_truths.objection_to_number, truth, rules.tolerance)
    if isinstance(truth, str):
        return functools.partial(single_truths.objection_to_text, truth, rules.capitals_matter)
    if isinstance(truth, Step):
        return functools.partial(single_truths.objection_to_step, truth)
    if isinstance(truth, Value):
        return functools.partial(single_truths.objection_to_value, truth)
    return None


def _judge_one_thing(judge: Judge, answer: object) -> str:
    """Returns a judge's objection to an answer, which may be a collection of just one member."""
    if isinstance(answer, Loop):
        answer = answer.header
    if answer is pd.NA:
        answer = None
    objection = judge(answer)
    if not objection or isinstance(answer, Mapping):
        return objection
    if isinstance(answer, str):
        inside = spellings.without_brackets(answer)
        return judge(inside) if answer.lstrip()[:1] in ("(", "[", "{") else objection
    members = members_of(answer)
    if members is not None and len(members) == 1:
        return _judge_one_thing(judge, members[0])
    return objection


def _has_labels(table: pd.Series | pd.DataFrame) -> bool:
    """Returns whether a table is indexed by names, and not by the numbers of its rows."""
    return len(table) > 0 and not pd.api.types.is_integer_dtype(table.index)


def _is_ordered_by_default(truth: object, members: Sequence[object], rules: MarkingRules) -> bool:
    """Returns whether the places of a truth's members carry meaning, so that order must count."""
    if isinstance(truth, Set):
        return False
    if rules.is_member or all(isinstance(member, bool | np.bool_) for member in members):
        return True
    if isinstance(truth, tuple):
        # IR's objects give their collections as tuples, such as `block.successors`.
        kinds = {type(member) for member in members}
        return not (len(kinds) == 1 and isinstance(members[0], Value | Loop))
    if isinstance(truth, np.ndarray) or (isinstance(truth, pd.Series) and _has_labels(truth)):
        return pd.api.types.is_numeric_dtype(truth.dtype)
    return False


def _judges_for(members: Sequence[object], rules: MarkingRules) -> list[Judge]:
    """Returns a judge for each member of a collection, or for each key of a mapping."""
    texts = {member for member in members if isinstance(member, str)}
    has_twins = len({text.lower() for text in texts}) < len(texts)
    member_rules = MarkingRules(None, rules.tolerance, rules.capitals_matter or has_twins, True)
    return [judge_for(member, member_rules) for member in members]


def _collection_judge(truth: object, members: Sequence[object], rules: MarkingRules) -> Judge:
    """Returns the judge for a truth that has these members."""
    is_set = isinstance(truth, set | frozenset)
    if rules.ordered and is_set:
        raise InputError("ordered=True needs a truth that has an order. Give a list, not a set.")
    is_ordered = rules.ordered
    if is_ordered is None:
        is_ordered = _is_ordered_by_default(truth, members, rules)
    return CollectionJudge(
        _judges_for(members, rules),
        is_ordered=is_ordered,
        is_set=is_set,
        holds_tuples=any(isinstance(member, tuple | list | np.ndarray) for member in members),
        heeds_arrows=not is_set and rules.ordered is None,
    )


def _mapping_judge(pairs: Sequence[tuple[object, object]], rules: MarkingRules) -> Judge:
    """Returns the judge for a truth with these keys and values. `ordered` is about the values."""
    key_rules = MarkingRules(capitals_matter=rules.capitals_matter)
    value_rules = dataclasses.replace(rules, is_member=False)
    return MappingJudge(
        _judges_for([key for key, _ in pairs], key_rules),
        [judge_for(value, value_rules) for _, value in pairs],
    )


def _series_judge(truth: pd.Series, rules: MarkingRules) -> Judge:
    """Returns the judge for a Series, which takes its values, or a dict from its index to them."""
    values_judge = _collection_judge(truth, list(truth.array), rules)

    def judge(answer: object) -> str:
        is_labelled_series = isinstance(answer, pd.Series) and _has_labels(answer)
        is_mapping = isinstance(answer, Mapping) or (is_labelled_series and _has_labels(truth))
        if is_mapping and truth.index.is_unique:
            pairs = list(zip(truth.index, truth.array, strict=True))
            return _mapping_judge(pairs, rules)(answer)
        return values_judge(answer)

    return judge


def judge_for(truth: object, rules: MarkingRules) -> Judge:
    """Returns a function that gives the objection to an answer, or "" if it agrees with the truth.

    Raises `InputError`, which is meant for the lecturer, if the truth cannot be compared.
    """
    if isinstance(truth, np.ndarray) and truth.ndim == 0:
        truth = truth[()]
    if single_judge := _single_judge(truth, rules):
        return functools.partial(_judge_one_thing, single_judge)
    if isinstance(truth, Mapping):
        return _mapping_judge(list(truth.items()), rules)
    if isinstance(truth, pd.Series):
        return _series_judge(truth, rules)
    if isinstance(truth, pd.DataFrame) and _has_labels(truth):
        raise InputError(
            "check cannot tell whether this table's index is part of the truth. Give one of its "
            "columns, or its rows with the index among them, as in table.reset_index()."
        )
    members = members_of(truth)
    if members is None:
        kind = "the three dots" if truth is ... else f"a value of type {type(truth).__name__}"
        place = "holds" if rules.is_member else "is"
        raise InputError(
            f"This exercise's truth {place} {kind}, with which check cannot compare an answer. "
            f"That is a mistake in the exercise, not in the answer. A truth is {_SUPPORTED}."
        )
    return _collection_judge(truth, members, rules)
