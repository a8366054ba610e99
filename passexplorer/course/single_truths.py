"""Holds an answer against a truth that is one thing: a number, a name, a step or a piece of IR.

Each function returns an objection that does not give the truth away, or "" for a right answer.
"""

import math
import numbers
import re
from fractions import Fraction

from passexplorer.analysis.symbols import symbol_of
from passexplorer.course import spellings
from passexplorer.course.pass_names import names_the_pass
from passexplorer.errors import InputError
from passexplorer.ir.values import Argument, Block, Function, Global, Instruction, Value
from passexplorer.pipeline import names
from passexplorer.trace.step import Step

SOMETHING_ELSE = "The right answer is something else."
_ONE_NAME = "The answer is one name."
_CAPITALS = "Mind the capital letters: in IR, %x and %X are different names."
_ALIAS_RESULTS = ("NoAlias", "MayAlias", "PartialAlias", "MustAlias")
# The share of its size by which arithmetic on floats may have moved a truth, as in 0.1 + 0.2.
_ROUNDING_ERROR = Fraction(1, 10**12)


def objection_to_nothing(answer: object) -> str:
    """Returns the objection to an answer where the truth is None, or a missing value."""
    number = spellings.number_in(answer)
    is_nan = isinstance(number, float) and math.isnan(number)
    return "" if is_nan or spellings.means_nothing(answer) else SOMETHING_ELSE


def objection_to_truth_value(truth: bool, answer: object) -> str:
    """Returns the objection to an answer where the truth is True or False."""
    given = spellings.truth_value_in(answer)
    if given is None:
        return "The answer is True or False."
    return "" if given == truth else SOMETHING_ELSE


def objection_to_number(truth: object, tolerance: float, answer: object) -> str:
    """Returns the objection to an answer that must be a number within `tolerance` of the truth."""
    given = spellings.number_in(answer)
    wanted = spellings.number_in(truth)
    assert wanted is not None
    if given is None:
        return "The answer is a number."
    if isinstance(given, float) or isinstance(wanted, float):
        return "" if given == wanted else SOMETHING_ELSE
    allowed = Fraction(str(tolerance))
    is_exact = isinstance(truth, numbers.Integral) or wanted.denominator == 1 == given.denominator
    if not is_exact:
        allowed += abs(wanted) * _ROUNDING_ERROR
    difference = abs(given - wanted)
    if difference <= allowed:
        return ""
    if wanted.denominator > 1 and difference <= abs(wanted) / 50:
        return "That is close. Give more digits, or a fraction such as 2/7."
    return SOMETHING_ELSE


def _sigils_disagree(given: spellings.TypedName, wanted: spellings.TypedName) -> bool:
    """Returns whether one name is written as a global's and the other as a local value's."""
    return {given.sigil, wanted.sigil} in ({"%", "@"}, {"$", "@"})


def _objection_to_other_name(answer: object) -> str:
    """Returns the objection to an answer that is not the name that was wanted."""
    if not isinstance(answer, str):
        return SOMETHING_ELSE if spellings.name_in(answer) else _ONE_NAME
    words = spellings.ways_to_split(answer)[0]
    return SOMETHING_ELSE if len(words) == 1 else _ONE_NAME


def _is_other_spelling(truth: str, answer: object) -> bool:
    """Returns whether the truth is one of LLVM's own words, and the answer spells it otherwise."""
    if isinstance(answer, Step):
        answer = answer.name
    if not isinstance(answer, str):
        return False
    typed = spellings.plain_text(answer)
    if truth in _ALIAS_RESULTS:
        return re.sub(r"[-_ ]", "", typed).lower() == truth.lower()
    return names.is_pass(truth) and names_the_pass(typed, truth)


def _objection_to_name(wanted: spellings.TypedName, ignores_capitals: bool, answer: object) -> str:
    """Returns the objection to an answer that must be this name, with or without its sigil."""
    given = spellings.name_in(answer)
    if given is None and isinstance(answer, Block):
        given = spellings.name_in(answer.name)
    if given is None or _sigils_disagree(given, wanted):
        return _objection_to_other_name(answer)
    if given.name == wanted.name:
        return ""
    if given.name.lower() == wanted.name.lower():
        return "" if ignores_capitals else _CAPITALS
    return SOMETHING_ELSE


def _is_same_text(truth: str, answer: object) -> bool:
    """Returns whether an answer has the words and signs of a truth that is no plain name."""
    if not isinstance(answer, str | Value | numbers.Real):
        return False
    typed = answer.text if isinstance(answer, Instruction) else spellings.plain_text(str(answer))
    # A lecturer's own kind of name, such as "x'" or "a[0]", may have a sigil on either side.
    if " " not in truth and typed.startswith(("%", "@")) != truth.startswith(("%", "@")):
        typed, truth = typed.lstrip("%@"), truth.lstrip("%@")
    return spellings.tokens_of(typed) == spellings.tokens_of(truth)


def objection_to_text(truth: str, capitals_matter: bool, answer: object) -> str:
    """Returns the objection to an answer where the truth is a string: a name, or other text."""
    if isinstance(answer, Block | Global) and answer.name == truth:
        return ""
    wanted = spellings.name_in(truth)
    if wanted is None:
        if not truth.strip():
            return objection_to_nothing(answer)
        return "" if _is_same_text(truth, answer) else SOMETHING_ELSE
    if isinstance(answer, bool) and truth.isalpha() and spellings.truth_value_in(truth) is answer:
        return ""
    if not wanted.sigil and isinstance(answer, float) and str(answer) == truth:
        return ""
    ignores_capitals = spellings.may_ignore_capitals(truth.strip()) and not capitals_matter
    objection = _objection_to_name(wanted, ignores_capitals, answer)
    return "" if objection and _is_other_spelling(truth, answer) else objection


def objection_to_step(truth: Step, answer: object) -> str:
    """Returns the objection to an answer that must be a step, its number, or its pass's name."""
    if isinstance(answer, Step):
        is_same = (answer.number, answer.name) == (truth.number, truth.name)
        return "" if is_same else "It was another step."
    number = spellings.number_in(answer)
    if number is not None:
        return "" if number == truth.number else "It was another step. Name its pass, in quotes."
    if isinstance(answer, str):
        typed = spellings.plain_text(answer)
        if names_the_pass(typed, truth.name, truth.class_name):
            return ""
        if len(spellings.ways_to_split(typed)[0]) == 1:
            return "It was another pass."
    return "The answer is the name of one pass."


def _function_around(value: Value) -> Function | None:
    """Returns the function of a block or an instruction, and None for any other value."""
    if isinstance(value, Instruction):
        return value.block.function
    return value.function if isinstance(value, Block) else None


def _identity_of(value: Value) -> tuple[object, ...]:
    """Returns what tells a value from all others, and stays the same in another snapshot."""
    function = _function_around(value)
    identity: tuple[object, ...] = (type(value), str(value), function and function.name)
    if isinstance(value, Instruction) and not value.name:
        twins = [other for other in value.block.instructions if other.text == value.text]
        identity += (value.block.name, twins.index(value))
    return identity


def _names_near(value: Value) -> set[str]:
    """Returns the other names that an answer about this value could be meant for."""
    module = value.objects.module
    if isinstance(value, Global):
        return {other.name for other in (*module.functions, *module.variables)} - {value.name}
    function = _function_around(value)
    if function is None:
        function = next(owner for owner in module.functions if value in owner.arguments)
    others = (*function.arguments, *function.blocks, *function.instructions)
    return {other.name for other in others} - {value.name}


def _spellings_of(instruction: Instruction) -> list[list[str]]:
    """Returns the tokens of an instruction, with and without its result and its alignment."""
    texts = [instruction.text, instruction.text.removeprefix(f"{instruction} = ")]
    texts += [re.sub(r", align \d+$", "", text) for text in texts]
    return [spellings.tokens_of(text) for text in texts]


def _spells_instruction(truth: Instruction, typed: str) -> bool:
    """Returns whether text is an instruction's line, or a short form that fits no other line."""
    tokens = spellings.tokens_of(typed)
    if tokens not in _spellings_of(truth):
        return False
    others = (other for other in truth.block.function.instructions if other.text != truth.text)
    return not any(tokens in _spellings_of(other) for other in others)


def _is_source_name(truth: Function, typed: str) -> bool:
    """Returns whether text is what a function is called in its source, such as `Cart::total`."""
    symbols = list(dict.fromkeys([truth.name, *_names_near(truth)]))
    try:
        return symbol_of(typed.removesuffix("()"), symbols) == truth.name
    except InputError:
        # It fits several functions.
        return False


def objection_to_value(truth: Value, answer: object) -> str:
    """Returns the objection to an answer where the truth is a block, an instruction or the like."""
    if isinstance(answer, Value):
        return "" if _identity_of(answer) == _identity_of(truth) else SOMETHING_ELSE
    if isinstance(answer, str):
        answer = spellings.plain_text(answer)
        if isinstance(truth, Instruction) and _spells_instruction(truth, answer):
            return ""
        if isinstance(truth, Function) and _is_source_name(truth, answer):
            return ""
        answer = answer.removeprefix(f"{truth.type} ")
        if answer == str(truth):
            return ""
    if not truth.name or not isinstance(truth, Argument | Block | Global | Instruction):
        return objection_to_text(str(truth), False, answer)
    wanted = spellings.TypedName(str(truth)[0], truth.name)
    objection = _objection_to_name(wanted, False, answer)
    if objection == _CAPITALS:
        is_ambiguous = any(other.lower() == truth.name.lower() for other in _names_near(truth))
        return objection if is_ambiguous else ""
    if objection == _ONE_NAME and isinstance(truth, Instruction) and isinstance(answer, str):
        # It may have been meant as the text of another instruction.
        return SOMETHING_ELSE
    return objection
