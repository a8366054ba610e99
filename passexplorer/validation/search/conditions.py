"""Path conditions, as binary decision diagrams over the conditions of branches.

A diagram has one form for one Boolean function. So two functions that reach a block in the same
cases get the same condition, however their branches are arranged, and no solver is asked.

A branch's atom is ordered just above those of the way to it. Adding a branch is then cheap, and the
atoms of one arm stay together, which keeps the diagram of a join small.
"""

import bisect
import functools
from collections.abc import Callable

from passexplorer.validation import terms
from passexplorer.validation.terms import Term

# A condition is the number of a node.
Condition = int
NEVER, ALWAYS = 0, 1
_MOST_CHOICES = 1_000_000
_CHOICES_BETWEEN_CHECKS = 4096
_MOST_DECIDED = 500


class TooLargeError(Exception):
    """An attempt has grown past what it could finish."""


class Conditions:
    """The diagrams of one attempt. `check_time` is called now and then, and may raise."""

    def __init__(self, check_time: Callable[[], object]) -> None:
        self._check_time = check_time
        # Atom 0 stands for the leaves. An atom of a higher rank is nearer to the root.
        self._atoms: list[Term] = [terms.TRUE]
        self._ranks: list[float] = [0]
        self._order = [0]
        # Each node's atom, and its children if that is true and if it is false.
        self._nodes: list[tuple[int, Condition, Condition]] = [(0, 0, 0), (0, 1, 1)]
        self._numbers: dict[tuple[int, Condition, Condition], Condition] = {}
        self._choices: dict[tuple[Condition, Condition, Condition], Condition] = {}
        self._restricted: dict[tuple[Condition, Condition], Condition] = {}
        self._terms: dict[Condition, Term] = {NEVER: terms.FALSE, ALWAYS: terms.TRUE}
        self._of_terms: dict[Term, Condition] = {terms.FALSE: NEVER, terms.TRUE: ALWAYS}
        # For each path condition: the atom above which its next atom goes. For each atom: the path
        # condition under which it first came up.
        self._anchors: dict[Condition, int] = {ALWAYS: 0}
        self._origins: dict[int, Condition] = {}
        self._kept_whole: set[Term] = set()
        # For each number that was compared with constants: the condition that it equals none.
        self._equals_no_constant: dict[Term, Condition] = {}

    def _node(self, atom: int, high: Condition, low: Condition) -> Condition:
        """The one node with this atom and these children, or the child if both are the same."""
        if high == low:
            return high
        key = atom, high, low
        if key not in self._numbers:
            self._numbers[key] = len(self._nodes)
            self._nodes.append(key)
        return self._numbers[key]

    def _new_atom(self, term: Term, above: int) -> int:
        """Add an atom whose rank is next above another's."""
        ranks, order = self._ranks, self._order
        place = bisect.bisect_right(order, ranks[above], key=ranks.__getitem__)
        gap = ranks[order[place]] - ranks[above] if place < len(order) else 16
        order.insert(place, len(ranks))
        ranks.append(ranks[above] + gap / 16)
        self._atoms.append(term)
        if gap < 1e-6:
            for rank, atom in enumerate(order):
                ranks[atom] = rank
        return len(ranks) - 1

    def choose(self, test: Condition, then: Condition, otherwise: Condition) -> Condition:
        """The condition that is `then` where `test` holds, and `otherwise` elsewhere."""
        if then == test:
            then = ALWAYS
        if otherwise == test:
            otherwise = NEVER
        if test == ALWAYS or then == otherwise:
            return then
        if test == NEVER:
            return otherwise
        if then == ALWAYS and otherwise == NEVER:
            return test
        key = test, then, otherwise
        if key in self._choices:
            return self._choices[key]
        if len(self._choices) % _CHOICES_BETWEEN_CHECKS == 0:
            self._check_time()
            if len(self._choices) > _MOST_CHOICES:
                raise TooLargeError
        nodes = self._nodes
        first, second, third = nodes[test], nodes[then], nodes[otherwise]
        atom = max(first[0], second[0], third[0], key=self._ranks.__getitem__)
        if first[0] != atom:
            first = atom, test, test
        if second[0] != atom:
            second = atom, then, then
        if third[0] != atom:
            third = atom, otherwise, otherwise
        high = self.choose(first[1], second[1], third[1])
        low = self.choose(first[2], second[2], third[2])
        result = self._choices[key] = self._node(atom, high, low)
        return result

    def both(self, one: Condition, other: Condition) -> Condition:
        """The conjunction of two conditions."""
        return self.choose(one, other, NEVER)

    def either(self, one: Condition, other: Condition) -> Condition:
        """The disjunction of two conditions."""
        return self.choose(one, ALWAYS, other)

    def without(self, one: Condition, other: Condition) -> Condition:
        """The condition that `one` holds and `other` does not."""
        return self.choose(other, NEVER, one)

    def implies(self, one: Condition, other: Condition) -> bool:
        """Whether `other` holds wherever `one` does, whatever the atoms mean."""
        return self.without(one, other) == NEVER

    def simplified_within(self, condition: Condition, known: Condition) -> Condition:
        """A condition, usually a smaller one, that agrees with this one wherever `known` holds."""
        if known in (NEVER, ALWAYS) or condition in (NEVER, ALWAYS):
            return condition
        if condition == known:
            return ALWAYS
        key = condition, known
        if key not in self._restricted:
            atom, high, low = self._nodes[condition]
            known_atom, known_high, known_low = self._nodes[known]
            if self._ranks[known_atom] > self._ranks[atom]:
                result = self.simplified_within(condition, self.either(known_high, known_low))
            elif known_atom != atom:
                result = self._node(
                    atom, self.simplified_within(high, known), self.simplified_within(low, known)
                )
            elif known_high == NEVER:
                result = self.simplified_within(low, known_low)
            elif known_low == NEVER:
                result = self.simplified_within(high, known_high)
            else:
                result = self._node(
                    atom,
                    self.simplified_within(high, known_high),
                    self.simplified_within(low, known_low),
                )
            self._restricted[key] = result
        return self._restricted[key]

    def keep_whole(self, term: Term) -> None:
        """Have a term be one atom, since its parts would only swell the diagrams."""
        self._kept_whole.add(term.args[0] if term.op == "not" else term)

    def narrowed(self, where: Condition, term: Term, *, is_case: bool = False) -> Condition:
        """The conjunction of a path condition and a Boolean term.

        `is_case` says that the term chooses a case of a switch.
        """
        anchor = above = self._anchor_of(where)

        def translated(part: Term) -> Condition:
            """The diagram of a term. A term other than not, and, or and ite becomes an atom."""
            nonlocal above
            if part in self._of_terms:
                return self._of_terms[part]
            if part.op == "not":
                result = self.without(ALWAYS, translated(part.args[0]))
            elif part.op in ("and", "or") and part not in self._kept_whole:
                connect = self.both if part.op == "and" else self.either
                result = functools.reduce(connect, map(translated, part.args))
            elif part.op == "ite" and part not in self._kept_whole:
                result = self.choose(*map(translated, part.args))
            else:
                above = self._new_atom(part, above)
                self._origins[above] = where
                result = self._as_one_case(part, self._node(above, ALWAYS, NEVER))
            self._of_terms[part] = result
            return result

        test = translated(term)
        # An atom that another path has tested is ranked among that path's atoms, so it would be a
        # bad anchor for this one.
        if above == anchor and (is_case or self._origins.get(self._nodes[test][0]) == where):
            above = self._nodes[test][0]
        result = self.both(where, test)
        self._anchors.setdefault(result, above)
        return result

    def _anchor_of(self, where: Condition) -> int:
        """The atom above which the next atom of a path condition is to be ranked."""
        return self._anchors.get(where, self._nodes[where][0])

    def joined(self, one: Condition, other: Condition) -> Condition:
        """The condition for a block to which two paths lead."""
        result = self.either(one, other)
        anchor = max(self._anchor_of(one), self._anchor_of(other), key=self._ranks.__getitem__)
        self._anchors.setdefault(result, anchor)
        return result

    def _as_one_case(self, term: Term, atom: Condition) -> Condition:
        """An atom's diagram. For `x == constant`, it also says that x is no earlier constant."""
        if term.op != "equal" or term.args[1].value is None:
            return atom
        is_no_other = self._equals_no_constant.get(term.args[0], ALWAYS)
        self._equals_no_constant[term.args[0]] = self.without(is_no_other, atom)
        return self.both(is_no_other, atom)

    def without_settled_parts(self, term: Term, known: Condition) -> Term:
        """A Boolean term, without the branch conditions in it that a condition settles."""
        results: dict[Term, Term] = {}

        def decide(node: Term) -> Term:
            if node not in results:
                results[node] = node
                if node in self._of_terms:
                    condition = self.simplified_within(self._of_terms[node], known)
                    if condition in (NEVER, ALWAYS):
                        results[node] = self._terms[condition]
                elif node.op in ("not", "and", "or", "ite") and len(results) < _MOST_DECIDED:
                    results[node] = terms.rebuild(node, [decide(arg) for arg in node.args])
            return results[node]

        return decide(term)

    def term_of(self, condition: Condition) -> Term:
        """A condition as a Boolean term."""
        if condition not in self._terms:
            atom, high, low = self._nodes[condition]
            term = terms.ite(self._atoms[atom], self.term_of(high), self.term_of(low))
            self._terms[condition] = term
            self._of_terms.setdefault(term, condition)
        return self._terms[condition]

    def atoms_in(self, condition: Condition) -> set[Term]:
        """The atoms on which a condition depends."""
        seen, pending, atoms = {NEVER, ALWAYS}, [condition], set()
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                atom, high, low = self._nodes[node]
                atoms.add(self._atoms[atom])
                pending += high, low
        return atoms

    def projected(self, condition: Condition, kept: set[Term]) -> Condition:
        """The strongest consequence of a condition that speaks only of some atoms."""
        results = {NEVER: NEVER, ALWAYS: ALWAYS}

        def project(node: Condition) -> Condition:
            if node not in results:
                atom, high, low = self._nodes[node]
                if self._atoms[atom] in kept:
                    results[node] = self._node(atom, project(high), project(low))
                else:
                    results[node] = self.either(project(high), project(low))
            return results[node]

        return project(condition)
