"""The Python that makes a run again."""

from passexplorer.inputs.program import Program, expression_for
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target


def _expression(value: object) -> str:
    if isinstance(value, Target):
        given = (f"{name}={each!r}" for name, each in vars(value).items() if each is not None)
        return f"px.Target({', '.join(given)})"
    return repr(value) if type(value).__module__ == "builtins" else f"px.{value!r}"


def python_script_for(program: Program, settings: Settings) -> str:
    """A script that makes the same trace."""
    chosen, defaults = settings.arguments(), Settings(pipeline=settings.pipeline).arguments()
    given = [f"{k}={_expression(v)}" for k, v in chosen.items() if v != defaults[k]]
    arguments = "".join(f"    {each},\n" for each in ("program", repr(chosen["pipeline"]), *given))
    loading = f"program = {expression_for(program)}"
    return f"import passexplorer as px\n\n{loading}\ntrace = px.run(\n{arguments})\n"
