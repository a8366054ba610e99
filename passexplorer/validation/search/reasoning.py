"""Proves small things about a large function, by showing the solver only what lies near them.

A value that both sides compute alike is a free variable in the first query, and only the facts and
branches that speak of the goal's own values go with it. Each later round opens more. Leaving things
out can only lose proofs, so a satisfiable query here shows nothing.
"""

import enum
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from passexplorer.validation import terms
from passexplorer.validation.search.conditions import ALWAYS, NEVER, Condition, Conditions
from passexplorer.validation.search.lemmas import arithmetic_lemmas
from passexplorer.validation.search.solver import Solver
from passexplorer.validation.semantics.facts import Level
from passexplorer.validation.semantics.pair import FunctionPair
from passexplorer.validation.semantics.values import Scalars
from passexplorer.validation.terms import FALSE, TRUE, Term

_LARGEST_SUPPORT = 24
_NEIGHBOURHOOD = 3
_MOST_USERS = 12


class _Round(NamedTuple):
    """How much the solver is shown, and how long it may work."""

    # How many layers of shared values are opened. None opens all, and gives every fact.
    depth: int | None
    # Whether a fact is given even if it also speaks of other values, or holds only on some paths.
    is_wide: bool
    most_facts: int
    level: Level
    is_exact: bool
    work: int


_ROUNDS = (
    _Round(0, False, 12, Level.BASIC, False, 200_000),
    _Round(2, False, 40, Level.WORDS, False, 400_000),
    _Round(2, True, 40, Level.WORDS, False, 600_000),
    _Round(1, False, 40, Level.WORDS, True, 3_000_000),
    _Round(6, True, 150, Level.WORDS, False, 3_000_000),
    _Round(1, True, 150, Level.BYTES, False, 4_000_000),
    _Round(None, True, 0, Level.WORDS, True, 6_000_000),
)


class Effort(enum.IntEnum):
    """How many rounds a question is worth."""

    # This allows only what can be seen without the solver.
    NONE = 0
    FIRST = 1
    GLANCE = 2
    # For a guess that would save work later, but that the proof can do without.
    GUESS = 3
    NEEDED = len(_ROUNDS)


def conjuncts(term: Term) -> Iterator[Term]:
    """Yield the parts that must all hold for a term to hold."""
    pending, seen = [term], {TRUE}
    while pending:
        part = pending.pop()
        if part in seen:
            continue
        seen.add(part)
        if part.op == "and":
            pending += part.args
        elif part.op == "not" and part.args[0].op == "or":
            pending += map(terms.not_, part.args[0].args)
        else:
            yield part


def _without_casts(term: Term) -> Term:
    """A term without the casts and the constants around it, which cost a solver next to nothing."""
    while term.op not in ("apply", "ite") or term.sort == 1:
        variable_args = [arg for arg in term.args if arg.value is None]
        if len(variable_args) != 1 or term.op == "apply":
            break
        term = variable_args[0]
    return term


class Reasoner:
    """What is known of the source's execution so far, and the proofs that follow from it."""

    def __init__(self, pair: FunctionPair, solver: Solver) -> None:
        self.pair, self.solver = pair, solver
        self.conditions = Conditions(solver.seconds_left)
        # The executions that a proof must cover. Those beyond a bound, for example, are left out.
        self.care: Condition = ALWAYS
        # Each fact, and the condition under which it holds.
        self.facts: dict[Term, Condition] = {}
        self._shared: set[Term] = set()
        self._memories: set[Term] = set()
        self._tokens: set[Term] = set()
        self._supports: dict[Term, frozenset[Term]] = {}
        self._facts_by_support: defaultdict[Term, list[Term]] = defaultdict(list)
        self._unindexed: list[Term] = []
        # The shared values that are computed from each term, and those still to be entered there.
        self._users: defaultdict[Term, list[Term]] = defaultdict(list)
        self._unlisted: list[Term] = []
        self._answers: dict[object, bool] = {}
        # This is called with the terms near a query that failed. It returns whether it has assumed
        # more about them.
        self.strengthen: Callable[[set[Term]], bool] = lambda _: False

    def forget_facts(self) -> None:
        """Drop all that was learnt from a walk through the source, before another."""
        self.facts, self._unindexed = {}, []
        self._facts_by_support.clear()

    def assume(self, fact: Term, where: Condition) -> None:
        """Note that something is true wherever a condition holds."""
        for part in conjuncts(fact):
            if part not in self.facts:
                self._unindexed.append(part)
            self.facts[part] = self.conditions.either(self.facts.get(part, NEVER), where)

    def share_value(self, value: Scalars) -> None:
        """Note that both sides have a value, so that a proof seldom needs to look inside it."""
        for scalar in value:
            for field in (_without_casts(scalar.bits), scalar.undef, scalar.provenance):
                if field.args and field.sort > 1 and field not in self._shared:
                    self._shared.add(field)
                    if field.op != "apply":
                        self._unlisted.append(field)
            self._tokens.update((_without_casts(scalar.provenance), _without_casts(scalar.undef)))
            causes = scalar.poison.args if scalar.poison.op == "or" else (scalar.poison,)
            for cause in causes:
                # This cause of poison comes from memory, or from a merge of paths.
                if cause.args and cause.op in ("apply", "ite", "and"):
                    self._shared.add(cause)

    def is_shared(self, term: Term) -> bool:
        """Whether both sides are known to have a term, as a value or as memory."""
        return term in self._shared

    def share_memory(self, part: Term) -> None:
        """Note that both sides have some contents of memory."""
        self._memories.add(part)
        if part.args and part.sort:
            self._shared.add(part)

    def support(self, term: Term) -> frozenset[Term]:
        """The variables and the shared values, other than memory, that a term is made of."""
        supports, pending = self._supports, [term]
        while pending:
            node = pending[-1]
            if node in supports:
                pending.pop()
            elif node.value is not None or node in self._memories:
                supports[node] = frozenset()
            elif node in self._shared or not node.args:
                supports[node] = frozenset((node,))
            elif missing := [arg for arg in node.args if arg not in supports]:
                pending += missing
            else:
                union = frozenset[Term]().union(*(supports[arg] for arg in node.args))
                if node.op == "apply" and union <= self._tokens:
                    union |= {node}
                supports[node] = union if len(union) <= _LARGEST_SUPPORT else frozenset((node,))
        return supports[term]

    def is_known(self, fact: Term, where: Condition) -> bool:
        """Whether something is among the facts, for all of a condition."""
        return fact in self.facts and self.conditions.implies(where, self.facts[fact])

    def _near_and_free_terms(
        self, seeds: Sequence[Term], depth: int
    ) -> tuple[set[Term], set[Term]]:
        """The terms near some seeds, and the shared values that are left as free variables."""
        free = set(self._shared)
        near: set[Term] = set()
        pending = list(seeds)
        for layer in range(depth + 1):
            border = []
            while pending:
                if (node := pending.pop()) not in near:
                    near.add(node)
                    if node in free:
                        border.append(node)
                    else:
                        pending += node.args
            if layer < depth:
                opened = [node for node in border if node not in self._memories or node.op == "ite"]
                free.difference_update(opened)
                pending = [arg for node in opened for arg in node.args]
        return near, free

    def _users_of(self, near: set[Term]) -> list[Term]:
        """The first few shared values that are computed from some terms, and are not among them."""
        for value in self._unlisted:
            for term in frozenset[Term]().union(*map(self.support, value.args)):
                self._users[term].append(value)
        self._unlisted = []
        used = (near & self._users.keys()) - self._tokens
        users = {user for term in used if term.sort for user in self._users[term]} - near
        return sorted(users, key=lambda user: user.id)[:_MOST_USERS]

    def _count_far_numbers(self, statement: Term, near: set[Term]) -> int:
        """How many numbers in a statement are not near. Poison and objects are not counted."""
        return sum(
            bool(term.sort) and term not in self._tokens for term in self.support(statement) - near
        )

    def _nearby(self, candidates: Iterable[Term], near: set[Term], is_wide: bool) -> list[Term]:
        """The statements that mention the near terms, those with the fewest far numbers first."""
        touching = (term for term in candidates if not self.support(term).isdisjoint(near))
        ranked = sorted((self._count_far_numbers(term, near), -term.id, term) for term in touching)
        return [term for far_count, _, term in ranked if is_wide or not far_count]

    def _nearby_facts(self, near: set[Term], is_wide: bool) -> list[Term]:
        """The facts that speak of the near terms."""
        for fact in self._unindexed:
            for term in self.support(fact):
                self._facts_by_support[term].append(fact)
        self._unindexed = []
        mentioned = (near & self._facts_by_support.keys()) - self._tokens
        touching = {fact for term in mentioned for fact in self._facts_by_support[term]}
        return self._nearby(touching, near, is_wide)

    def guarded_facts(self, facts: Iterable[Term], where: Condition) -> Iterator[Term]:
        """Yield some facts as they hold within a condition, but none that says nothing there."""
        conditions = self.conditions
        for fact in facts:
            guard = conditions.simplified_within(self.facts[fact], where)
            if guard != NEVER:
                yield terms.implies(conditions.term_of(guard), fact)

    def query(
        self, claims: Sequence[Term], where: Condition, extra: Sequence[Term], scope: _Round
    ) -> tuple[list[Term], set[Term]]:
        """The assertions that some claims hold within a condition, and their free terms.

        `extra` has more that is known, which is given like the facts: only where it is near.
        """
        conditions = self.conditions
        if scope.depth is None:
            known = [*extra, *self.guarded_facts(self.facts, where), conditions.term_of(where)]
            return [*claims, *known, *self.pair.facts([*claims, *known], scope.level)], set()
        near, free = self._near_and_free_terms(claims, scope.depth)
        if scope.is_wide:
            # What is known of `a + b` bears on `a`.
            users = self._users_of(near)
            near.update(users)
            free.difference_update(users)
        facts = iter(self._nearby_facts(near, scope.is_wide))
        if not scope.is_wide:
            facts = (fact for fact in facts if self.is_known(fact, where))
        known = list(itertools.islice(self.guarded_facts(facts, where), scope.most_facts))
        # The paths on which the source is sure to be undefined.
        known += self.guarded_facts(self.facts.keys() & {FALSE}, where)
        # What has been chosen may hold only where some other value is not poison.
        poisons = {term for fact in known for term in self.support(fact) if not term.sort} - near
        near |= poisons
        known += [fact for fact in self._nearby_facts(poisons, False) if self.is_known(fact, where)]
        known += extra if scope.is_wide else self._nearby(extra, near, False)
        mentioned = set(terms.subterms([*claims, *known], free))
        atoms = conditions.atoms_in(where)
        kept = {*self._nearby(atoms, near, scope.is_wide), *mentioned.intersection(atoms)}
        assertions = [*claims, *known, conditions.term_of(conditions.projected(where, kept))]
        assertions += self.pair.facts(assertions, scope.level, free)
        return [*assertions, *arithmetic_lemmas(terms.subterms(assertions, free))], free

    def is_impossible(
        self, claims: Sequence[Term], where: Condition, effort: Effort, extra: Sequence[Term] = ()
    ) -> bool:
        """Whether it is proved that some claims cannot all hold within a condition."""
        where = self.conditions.both(where, self.care)
        if where == NEVER or FALSE in claims or self.is_known(FALSE, where):
            return True
        for index, scope in enumerate(_ROUNDS[:effort]):
            if self._is_refuted(claims, where, extra, scope):
                return True
            if index == 1 and self.strengthen(self.neighbours(*claims)):
                return self.is_impossible(claims, where, effort, extra)
        return False

    def neighbours(self, *seeds: Term) -> set[Term]:
        """The terms from which some terms are computed in a few steps."""
        return self._near_and_free_terms(seeds, _NEIGHBOURHOOD)[0]

    def _is_refuted(
        self, claims: Sequence[Term], where: Condition, extra: Sequence[Term], scope: _Round
    ) -> bool:
        """Whether one round shows that some claims cannot all hold."""
        self.solver.seconds_left()
        assertions, free = self.query(claims, where, extra, scope)
        key = frozenset(assertions), frozenset(terms.subterms(assertions, free)), scope.is_exact
        if key not in self._answers:
            answer = self.solver.is_satisfiable(
                assertions, free, is_exact=scope.is_exact, work=scope.work
            )
            self._answers[key] = answer is False
        return self._answers[key]

    def holds(self, goal: Term, where: Condition, effort: Effort, given: Term = TRUE) -> bool:
        """Whether a goal is proved to hold wherever a condition does, and `given` is true."""
        return self.is_impossible([self.denial(goal, where), given], where, effort)

    def denial(self, goal: Term, where: Condition) -> Term:
        """The claim that a goal is false, without the parts of it that are known to be true."""
        parts = [part for part in conjuncts(goal) if not self.is_known(part, where)]
        return terms.not_(terms.and_(*parts))

    def is_unreachable(self, where: Condition, effort: Effort, around: Condition = ALWAYS) -> bool:
        """Whether a condition is proved never to hold. It lies within the condition `around`."""
        conditions = self.conditions
        distinguishing_test = conditions.term_of(conditions.simplified_within(where, around))
        return self.is_impossible([distinguishing_test], where, effort)

    def are_equivalent(self, one: Condition, other: Condition, effort: Effort) -> bool:
        """Whether two conditions are proved to hold in the same cases."""
        conditions = self.conditions
        either = conditions.either(one, other)
        return all(
            self.is_unreachable(conditions.without(either, side), effort, either)
            for side in (one, other)
        )
