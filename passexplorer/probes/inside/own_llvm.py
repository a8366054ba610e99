"""The requests with which our own LLVM runs a pass, or the whole pipeline, of any run."""

import dataclasses

from passexplorer.engine.program_request import ProgramRequest
from passexplorer.pipeline import flags, tuning
from passexplorer.pipeline.plan import Plan
from passexplorer.runners.llvm_setup import setup_of
from passexplorer.runners.runner import RecordedRun

# These count passes from the start of the pipeline that they were given for.
_COUNTING_FLAGS = ("opt-bisect", "opt-bisect-limit")
# With this, LLVM cannot read text that has names in it.
_DISCARDS_NAMES = "discard-value-names"
# The names of the flags that a run on a part of the recording must not have.
FLAGS_OF_THE_WHOLE_RUN = (*_COUNTING_FLAGS, _DISCARDS_NAMES)


def request_with(run: RecordedRun, plan: Plan, module: bytes) -> ProgramRequest:
    """A request to run a plan on a module that comes from a run, with that run's safeguards."""
    setup = setup_of(run)
    return ProgramRequest(
        **vars(plan.request(module, setup.name)),
        environment=setup.origin.environment,
        received=setup.origin.received,
    )


def plan_for_pass(run: RecordedRun, pipeline: str, more_flags: tuple[str, ...] = ()) -> Plan:
    """A plan with a run's flags, knobs and alias analyses, for other passes on IR from that run."""
    plan = setup_of(run).plan
    # The knobs bring their own flags along.
    knobs = map(flags.name_of, tuning.flags_for(plan.tuning))
    dropped = {*FLAGS_OF_THE_WHOLE_RUN, *knobs}
    kept = [flag for flag in plan.flags if flags.name_of(flag) not in dropped]
    taken = {*map(flags.name_of, kept)}
    kept += [flag for flag in more_flags if flags.name_of(flag) not in taken]
    return Plan(plan.settings.replace(pipeline=pipeline, flags=tuple(kept)))


def request_for_pass(
    run: RecordedRun, module: bytes, pipeline: str, more_flags: tuple[str, ...] = ()
) -> ProgramRequest:
    """A request for `plan_for_pass`, whose pipeline goes to LLVM just as it is written."""
    request = request_with(run, plan_for_pass(run, "", more_flags), module)
    return dataclasses.replace(request, pipeline=pipeline, python_passes={}, python_code=b"")
