"""Says in sentences where two functions part."""

from collections import Counter

from passexplorer.analysis import inlining
from passexplorer.analysis.symbols import in_words
from passexplorer.diffs.parting.courses import has_back_end
from passexplorer.diffs.parting.following import EXISTENCE, CodeDifference
from passexplorer.diffs.parting.function_parting import FunctionParting
from passexplorer.diffs.parting.listing import unshared_annotations
from passexplorer.diffs.parting.runs import RunParting
from passexplorer.store.dump_coverage import how_to_get_whole_modules
from passexplorer.support.markup import counted, list_briefly

# What sentences call the first run or function, and the second.
SideNames = tuple[str, str]
INPUT = "input"
_MOST_ANNOTATIONS = 6
# A difference is named as the largest if it is so many times the size of the first, and more.
_MUCH_LARGER = 2
_SLIGHT_KINDS = {"flags": "flags", "registers": "registers", "schedule": "order of instructions"}


def pass_at(parting: FunctionParting, index: int) -> str:
    """Return the name of the pass that has just run at a point, or `INPUT`."""
    point = parting.points[index]
    names = [
        run.data.step(step).name
        for run, step, has_changed in zip(parting.runs, point.steps, point.changed, strict=True)
        if step is not None and has_changed
    ]
    return names[-1] if names else INPUT


def place_in_words(parting: FunctionParting, index: int) -> str:
    """Return where a point is, as in "at instcombine" or "in the input"."""
    return f"at {pass_at(parting, index)}" if index else "in the input"


def annotations_in_words(counts: tuple[Counter[str], Counter[str]], names: SideNames) -> str:
    """Return a clause for the annotations that each side has and the other lacks; "" for none."""
    # An attribute such as "target-features" is named once, without its two long values.
    settings = [{word.partition("=")[0] for word in side if "=" in word} for side in counts]
    changed_settings = sorted(settings[0] & settings[1])
    clauses = []
    for name, counter in zip(names, counts, strict=True):
        words = [
            annotation if count == 1 else f"{annotation} \N{MULTIPLICATION SIGN}{count}"
            for annotation, count in counter.most_common()
            if annotation.partition("=")[0] not in changed_settings
        ]
        if len(words) > _MOST_ANNOTATIONS:
            words[_MOST_ANNOTATIONS:] = [f"and {len(words) - _MOST_ANNOTATIONS} more"]
        if words:
            clauses.append(f"only {name} has {', '.join(words)}")
    if changed_settings:
        clauses.append(f"each has its own {list_briefly(changed_settings)}")
    return "; ".join(clauses)


def note_on_annotations(counts: tuple[Counter[str], Counter[str]], names: SideNames) -> str:
    """Return a sentence on the annotations that a diff leaves unmarked; "" if there are none."""
    clause = annotations_in_words(counts, names)
    return f"Not marked: {clause}." if clause else ""


def largest_lasting(parting: FunctionParting) -> CodeDifference | None:
    """Return the lasting difference that was largest when a step made it, if there is one."""
    lasting = (d for d in parting.differences if d.start and d.end is None and not d.is_slight)
    return max(lasting, key=lambda difference: difference.size, default=None)


class PartingSummary:
    """The sentences on one pair of functions."""

    def __init__(self, runs: RunParting, parting: FunctionParting, names: SideNames) -> None:
        self._runs = runs
        self._parting = parting
        self._names = names

    def _who_changed(self, index: int) -> str:
        """Return a clause on a step that changed only one side; "" if it changed both."""
        point = self._parting.points[index]
        if all(point.changed) or not any(point.changed):
            return ""
        side = point.changed.index(True)
        if point.steps[1 - side] is None:
            return f", which runs there only for {self._names[side]}"
        return f", which changes only {self._names[side]}"

    def headline(self) -> str:
        """Return the one sentence that answers where the functions part."""
        parting = self._parting
        old, new = map(in_words, parting.symbols)
        subject = (
            f"The code of {old} and {new}" if parting.readers.are_twins else f"The code of {new}"
        )
        first = parting.first_lasting
        if first is None:
            if not parting.differences:
                return f"{subject} is the same all the way."
            start = place_in_words(parting, parting.differences[0].start)
            end = place_in_words(parting, max(d.end or 0 for d in parting.differences))
            return f"{subject} ends the same. It first differs {start}, and has healed {end}."
        place = place_in_words(parting, first.start)
        if first.kind == EXISTENCE:
            owner = self._names[parting.points[first.start].states[0] is None]
            when = f"from {pass_at(parting, first.start)} on" if first.start else "from the start"
            return f"Only {owner} has {new}, {when}."
        whose = f"between {old} and {new}" if parting.readers.are_twins else f"in {new}"
        sentence = (
            f"The first lasting difference {whose} is {place}{self._who_changed(first.start)}."
        )
        if first.is_slight:
            sentence += " In the end, only flags, registers or the order of instructions differ."
        return sentence

    def _inlined(self, index: int) -> list[str]:
        """Return sentences on what an inliner's step brought into the functions."""
        parting = self._parting
        point = parting.points[index]
        if pass_at(parting, index) not in inlining.INLINERS:
            return []
        callees: list[list[str]] = []
        for run, step, state in zip(parting.runs, point.steps, point.states, strict=True):
            inlined = None
            if step is not None and state:
                versions = run.data.step(step)
                inlined = inlining.inlining_into(
                    run.history, versions.before, versions.after, state
                )
            callees.append([callee.name for callee in inlined.callees] if inlined else [])
        sentences = []
        shared = [(a, b) for a, b in self._runs.symbol_pairs if a in callees[0] and b in callees[1]]
        for side, name in enumerate(self._names):
            paired = {pair[side] for pair in shared}
            if alone := [in_words(symbol) for symbol in callees[side] if symbol not in paired]:
                sentences.append(f"There, {list_briefly(alone)} is inlined only for {name}.")
        causes = []
        for pair in shared:
            callee = self._runs.function(pair)
            if (difference := callee.first_lasting) and not difference.is_slight:
                step = callee.points[difference.start].reached[1]
                if step < point.reached[1]:
                    causes.append(
                        f"{in_words(pair[1])} ({place_in_words(callee, difference.start)})"
                    )
        if causes:
            sentences.append(f"It inlines code that already differs: {list_briefly(causes)}.")
        return sentences

    def _on_first(self, first: CodeDifference) -> list[str]:
        """Return sentences on what came before and after the first lasting difference."""
        parting = self._parting
        sentences = self._inlined(first.start)
        lasting = [d for d in parting.differences if d.end is None and d is not first]
        if first.start and any(d.start == 0 and not d.is_slight for d in lasting):
            sentences.append("The difference between the two sources is not counted.")
        largest = largest_lasting(parting)
        if largest and largest.start != first.start:
            place = place_in_words(parting, largest.start) + self._who_changed(largest.start)
            if largest.size > _MUCH_LARGER * first.size or not first.start:
                sentences.append(f"The largest lasting difference that a step makes is {place}.")
        earlier = [
            difference
            for difference in parting.differences
            if difference.is_slight
            and difference.start < first.start
            and difference.fate != "heals"
        ]
        if earlier:
            slight = min(earlier, key=lambda difference: difference.start)
            place = place_in_words(parting, slight.start)
            if slight.kind in _SLIGHT_KINDS:
                sentences.append(
                    f"Before that, a difference in {_SLIGHT_KINDS[slight.kind]} begins {place}."
                )
            else:
                sentences.append(f"A difference that begins {place} fades to flags or order.")
        if healed := sum(d.fate == "heals" and d.start < first.start for d in parting.differences):
            verb = "heals" if healed == 1 else "heal"
            sentences.append(f"{counted(healed, 'earlier difference')} {verb}.")
        return sentences

    def _on_annotations(self, first: CodeDifference | None) -> list[str]:
        """Return a sentence on the annotations that differ just before the functions part."""
        parting = self._parting
        index = parting.optimised_point
        when = "after the optimiser"
        if first and first.start <= index:
            index = max(first.start - 1, 0)
            when = f"just before {pass_at(parting, first.start)}" if first.start else "in the input"
        clause = annotations_in_words(unshared_annotations(parting.pairing_at(index)), self._names)
        return [f"Annotations, which are not counted, differ {when}: {clause}."] if clause else []

    def _caveats(self) -> list[str]:
        """Return sentences on what could not be compared."""
        parting = self._parting
        sentences = []
        for name, run, module in zip(
            self._names, parting.runs, parting.readers.modules, strict=True
        ):
            if not run.data.is_complete:
                sentences.append(
                    f"The run of {name} failed, so its end is the last step that it finished."
                )
            if has_back_end(run) and not all(map(has_back_end, parting.runs)):
                sentences.append(
                    f"Only {name} has a back end, so the end is that of the optimiser."
                )
            if module.spelling.unknown_types:
                sentences.append(
                    f"The log of {name} lacks the members of "
                    f"{list_briefly(sorted(module.spelling.unknown_types))}, so equal addresses "
                    f"may count as different. {how_to_get_whole_modules(run.data)}"
                )
        if parting.stops_for_catches:
            sentences.append(
                "The two catch different types of exception, or catch them in another order. "
                "Machine code does not show that, so the comparison ends with the optimiser."
            )
        if not any(parting.points[-1].states):
            sentences.append("Both runs delete the function, so its end is the step before that.")
        return list(dict.fromkeys(sentences))

    def details(self) -> list[str]:
        """Return the sentences that follow the headline."""
        first = self._parting.first_lasting
        on_first = self._on_first(first) if first else []
        return [*on_first, *self._on_annotations(first), *self._caveats()]
