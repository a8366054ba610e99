"""Path conditions, as binary decision diagrams over the conditions of branches.

A diagram has one form for one Boolean function. So two functions that reach a block in the same
cases get the same condition, however their branches are arranged, and no solver is asked.
"""

import functools

from passexplorer.validation import terms
from passexplorer.validation.terms import Term

# A condition is the number of a node.
Condition = int
NEVER, ALWAYS = 0, 1
_MOST_CHOICES = 1_000_000
_MOST_DECIDED = 500


class TooLargeError(Exception):
    """An attempt has grown past what it could finish."""


class Conditions:
    """The diagrams of one search. The newest branch is at the root, so adding one is cheap."""

    def __init__(self) -> None:
        self.atoms: list[Term] = []
        self._of_terms: dict[Term, Condition] = {terms.FALSE: NEVER, terms.TRUE: ALWAYS}
        # Each node's atom, by its index, and its children if that is true and if it is false.
        self._nodes: list[tuple[int, Condition, Condition]] = [(-1, 0, 0), (-1, 1, 1)]
        self._numbers: dict[tuple[int, Condition, Condition], Condition] = {}
        self._choices: dict[tuple[Condition, Condition, Condition], Condition] = {}
        self._restricted: dict[tuple[Condition, Condition], Condition] = {}
        self._terms: dict[Condition, Term] = {NEVER: terms.FALSE, ALWAYS: terms.TRUE}

    def _node(self, level: int, high: Condition, low: Condition) -> Condition:
        if high == low:
            return high
        key = level, high, low
        if key not in self._numbers:
            self._numbers[key] = len(self._nodes)
            self._nodes.append(key)
        return self._numbers[key]

    def _children(self, condition: Condition, level: int) -> tuple[Condition, Condition]:
        """What a condition is if the atom at a level is true, and if it is false."""
        own_level, high, low = self._nodes[condition]
        return (high, low) if own_level == level else (condition, condition)

    def choose(self, test: Condition, then: Condition, otherwise: Condition) -> Condition:
        """The condition that is `then` where `test` holds, and `otherwise` elsewhere."""
        if test == ALWAYS or then == otherwise:
            return then
        if test == NEVER:
            return otherwise
        if (then, otherwise) == (ALWAYS, NEVER):
            return test
        key = test, then, otherwise
        if key not in self._choices:
            if len(self._choices) > _MOST_CHOICES:
                raise TooLargeError
            level = max(self._nodes[part][0] for part in key)
            highs, lows = zip(*(self._children(part, level) for part in key), strict=True)
            self._choices[key] = self._node(level, self.choose(*highs), self.choose(*lows))
        return self._choices[key]

    def both(self, one: Condition, other: Condition) -> Condition:
        """The conjunction of two conditions."""
        return one if one == other else self.choose(one, other, NEVER)

    def either(self, one: Condition, other: Condition) -> Condition:
        """The disjunction of two conditions."""
        return one if one == other else self.choose(one, ALWAYS, other)

    def without(self, one: Condition, other: Condition) -> Condition:
        """The condition that `one` holds and `other` does not."""
        return NEVER if one == other else self.choose(other, NEVER, one)

    def implies(self, one: Condition, other: Condition) -> bool:
        """Whether `other` holds wherever `one` does, whatever the atoms mean."""
        return self.without(one, other) == NEVER

    def given(self, condition: Condition, known: Condition) -> Condition:
        """A condition, usually a smaller one, that agrees with this one wherever `known` holds."""
        if known == ALWAYS or condition in (NEVER, ALWAYS):
            return condition
        if condition == known:
            return ALWAYS
        key = condition, known
        if key not in self._restricted:
            level, high, low = self._nodes[condition]
            known_level, known_high, known_low = self._nodes[known]
            if known_level > level:
                result = self.given(condition, self.either(known_high, known_low))
            else:
                known_high, known_low = self._children(known, level)
                if known_high == NEVER:
                    result = self.given(low, known_low)
                elif known_low == NEVER:
                    result = self.given(high, known_high)
                else:
                    high, low = self.given(high, known_high), self.given(low, known_low)
                    result = self._node(level, high, low)
            self._restricted[key] = result
        return self._restricted[key]

    def of_term(self, term: Term) -> Condition:
        """The condition that a Boolean term holds."""
        if term not in self._of_terms:
            self._of_terms[term] = self._translated(term)
        return self._of_terms[term]

    def _translated(self, term: Term) -> Condition:
        """The diagram of a term that has none yet. What is no connective becomes an atom."""
        if term.op == "not":
            return self.without(ALWAYS, self.of_term(term.args[0]))
        if term.op in ("and", "or"):
            connect = self.both if term.op == "and" else self.either
            return functools.reduce(connect, map(self.of_term, term.args))
        if term.op == "ite":
            return self.choose(*map(self.of_term, term.args))
        self.atoms.append(term)
        return self._node(len(self.atoms) - 1, ALWAYS, NEVER)

    def decided(self, term: Term, known: Condition) -> Term:
        """A Boolean term, without the branch conditions in it that a condition settles."""
        results: dict[Term, Term] = {}

        def decide(node: Term) -> Term:
            if node not in results:
                results[node] = node
                if node in self._of_terms:
                    condition = self.given(self._of_terms[node], known)
                    if condition in (NEVER, ALWAYS):
                        results[node] = self._terms[condition]
                elif node.op in ("not", "and", "or", "ite") and len(results) < _MOST_DECIDED:
                    results[node] = terms.rebuild(node, [decide(arg) for arg in node.args])
            return results[node]

        return decide(term)

    def term_of(self, condition: Condition) -> Term:
        """A condition as a Boolean term."""
        if condition not in self._terms:
            level, high, low = self._nodes[condition]
            term = terms.ite(self.atoms[level], self.term_of(high), self.term_of(low))
            self._terms[condition] = term
            self._of_terms.setdefault(term, condition)
        return self._terms[condition]

    def atoms_in(self, condition: Condition) -> list[Term]:
        """The atoms on which a condition depends, newest first."""
        seen, pending, levels = {NEVER, ALWAYS}, [condition], set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                level, high, low = self._nodes[node]
                levels.add(level)
                pending += high, low
        return [self.atoms[level] for level in sorted(levels, reverse=True)]

    def projected(self, condition: Condition, kept: set[Term]) -> Condition:
        """The strongest consequence of a condition that speaks only of some atoms."""
        results = {NEVER: NEVER, ALWAYS: ALWAYS}

        def project(node: Condition) -> Condition:
            if node not in results:
                level, high, low = self._nodes[node]
                if self.atoms[level] in kept:
                    results[node] = self._node(level, project(high), project(low))
                else:
                    results[node] = self.either(project(high), project(low))
            return results[node]

        return project(condition)
