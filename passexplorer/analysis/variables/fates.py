"""Lists the variables that belong to a function, and says what became of each in the end."""

from typing import NamedTuple

from passexplorer.analysis.inlining import inlinings
from passexplorer.analysis.variables.changes import ChangeLog, whole_log
from passexplorer.analysis.variables.lives import (
    LifePoint,
    VariableState,
    life_of,
    subprograms_of_functions,
)
from passexplorer.analysis.variables.stages import RecordForm
from passexplorer.ir.debug_nodes import VariableDeclaration
from passexplorer.store.recording import Recording


class FollowedVariable(NamedTuple):
    """A variable in the code of one function, which is its own or one that it was inlined into."""

    log: ChangeLog
    number: int

    @property
    def node(self) -> int:
        """The number of its DILocalVariable, which all its copies share."""
        return self.log.catalogue.variables[self.number].node

    @property
    def declaration(self) -> VariableDeclaration:
        """Its name, and where it is declared."""
        return self.log.catalogue.nodes.declaration(self.node)

    @property
    def declared_in(self) -> str:
        """The function that declares it, as the source names that."""
        return self.log.catalogue.nodes.name_of(self.declaration.subprogram)

    @property
    def is_inlined(self) -> bool:
        """Whether it is in an inlined copy of its function."""
        return bool(self.log.catalogue.variables[self.number].calls)

    @property
    def inlined_at(self) -> str | None:
        """The calls that made this copy, innermost first, as in "g:7:12, f:20:3"; or None."""
        catalogue = self.log.catalogue
        calls = catalogue.variables[self.number].calls
        callers = [catalogue.own_subprogram, *(call.subprogram for call in calls)]
        places = [
            f"{catalogue.nodes.name_of(caller)}:{call.line}:{call.column}"
            for caller, call in zip(callers, calls, strict=False)
        ]
        return ", ".join(reversed(places)) or None


def variables_in(log: ChangeLog) -> list[FollowedVariable]:
    """The named variables in one function's code: its own, and then those inlined into it."""

    def order(variable: FollowedVariable) -> tuple[object, ...]:
        """Sorts by the calls' places in the source, and then by the declaration's."""
        calls = log.catalogue.variables[variable.number].calls
        places = [(call.line, call.column, call.subprogram) for call in calls]
        return places, variable.declaration.line, variable.number

    variables = (FollowedVariable(log, number) for number in log.catalogue.variables)
    return sorted((variable for variable in variables if variable.declaration.name), key=order)


def _functions_inlined_into(run: Recording, function: str) -> list[str]:
    """The functions that a function has been inlined into, directly or as part of another."""
    hosts = {function: None}
    for inlining in inlinings(run):
        if any(callee.name in hosts for callee in (*inlining.callees, *inlining.nested)):
            hosts[inlining.caller.name] = None
    return list(hosts)[1:]


def _has_body_at_end(log: ChangeLog) -> bool:
    """Whether a function is still defined when the run ends."""
    return bool(log.stages) and log.stages[-1].form is not RecordForm.ABSENT


def variables_of(run: Recording, function: str) -> list[FollowedVariable]:
    """A function's variables, then their copies in other functions, then those inlined into it.

    Inlined copies are those in the functions that are left at the end.
    """
    log = run.cached(whole_log, function)
    inside = variables_in(log)
    subprogram = run.cached(subprograms_of_functions).get(function)
    variables = [variable for variable in inside if not variable.is_inlined]
    left_at_end = {
        state.name for state in run.history.globals(run.data.last_version) if state.is_defined
    }
    for host in _functions_inlined_into(run, function) if variables else ():
        if host in left_at_end:
            in_host = variables_in(run.cached(whole_log, host))
            variables += (copy for copy in in_host if copy.declaration.subprogram == subprogram)
    if _has_body_at_end(log):
        variables += (variable for variable in inside if variable.is_inlined)
    return variables


def state_at(run: Recording, variable: FollowedVariable, point: LifePoint) -> VariableState:
    """A variable's state at a point of its life, with what is known of its function as a whole."""
    log = variable.log
    if not _has_body_at_end(log) and point.moment.order >= log.stages[-1].moment.order:
        is_inlined = run.cached(_functions_inlined_into, log.function)
        return VariableState.INLINED if is_inlined else VariableState.DELETED
    if variable.number in log.catalogue.ambiguous and point.state is not VariableState.NO_CODE:
        first_machine = next(stage for stage in log.stages if stage.listing.is_machine_code)
        is_settled = point.state is VariableState.LOST
        if point.moment.order >= first_machine.moment.order and not is_settled:
            return VariableState.UNKNOWN
    return point.state


def fate_of(run: Recording, variable: FollowedVariable) -> LifePoint:
    """How a variable stands at the end of the run."""
    log = variable.log
    last_moment = log.emission or log.stages[-1].moment
    life = life_of(run, log, variable.number)
    point = life[-1] if life else LifePoint(last_moment, VariableState.NO_CODE)
    point = point._replace(moment=last_moment)
    state = state_at(run, variable, point)
    if state is VariableState.UNKNOWN:
        return LifePoint(last_moment, state)
    return point._replace(state=state)
