"""A run's settings, as the arguments and the Python that give it again."""

from typing import Any

from passexplorer.engine.limits import DEFAULT_LIMITS
from passexplorer.pipeline.plan import Plan
from passexplorer.pipeline.target import Target
from passexplorer.trace.recording import Recording
from passexplorer.trace.running import plan_of


def settings_of(plan: Plan) -> dict[str, Any]:
    """The arguments of `run` that make a plan."""
    return {
        "pipeline": plan.pipeline if isinstance(plan.pipeline, str) else list(plan.pipeline),
        "tuning": plan.tuning,
        "flags": list(plan.flags),
        "target": plan.target,
        "skip": sorted(plan.skip),
        "plugins": list(plan.plugins),
        "codegen": plan.codegen or False,
        "verify_each": plan.verify_each,
        "debug_logging": plan.debug_logging,
        "aa_pipeline": plan.aa_pipeline,
    }


def _expression(value: object) -> str:
    if isinstance(value, Target):
        given = (f"{name}={each!r}" for name, each in vars(value).items() if each is not None)
        return f"px.Target({', '.join(given)})"
    return repr(value) if type(value).__module__ == "builtins" else f"px.{value!r}"


def as_python(run: Recording) -> str:
    """A script that makes the same trace."""
    settings = settings_of(run.plan) | {"limits": run.limits}
    defaults = settings_of(plan_of(run.plan.pipeline)) | {"limits": DEFAULT_LIMITS}
    given = [f"{k}={_expression(v)}" for k, v in settings.items() if v != defaults[k]]
    arguments = "".join(
        f"    {each},\n" for each in ("program", repr(settings["pipeline"]), *given)
    )
    program = run.program._call()
    return f"import passexplorer as px\n\nprogram = {program}\ntrace = px.run(\n{arguments})\n"
