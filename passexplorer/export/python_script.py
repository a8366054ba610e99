"""The Python that makes a run again."""

from passexplorer.pipeline.plugins import in_python
from passexplorer.pipeline.python_passes import Definition
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.programs import editing
from passexplorer.programs.program import Program, expression_for, with_origin
from passexplorer.support.markup import some


def _expression(value: object) -> str:
    if isinstance(value, list):
        own = (each.name if isinstance(each, Definition) else repr(each) for each in value)
        return f"[{', '.join(own)}]"
    if isinstance(value, Target):
        given = (f"{name}={each!r}" for name, each in vars(value).items() if each is not None)
        return f"px.Target({', '.join(given)})"
    return repr(value) if type(value).__module__ == "builtins" else f"px.{value!r}"


def comments_on_changed_headers(program: Program) -> list[str]:
    """For a script: a line for each file that it would no longer read as the program was loaded."""
    return [
        f"# {path!r} has changed since the program was loaded, so the code may differ."
        for path in editing.changed_headers(program)
    ]


def _loading(program: Program) -> str:
    """Python that gives a program. It holds the source, if the file no longer does."""
    if editing.has_changed_on_disk(program):
        origin = program.origin
        if origin.build:
            return expression_for(editing.compiled_afresh(program))
        return expression_for(with_origin(program, origin._replace(call="")))
    return expression_for(program)


def python_script_for(program: Program, settings: Settings) -> str:
    """A script that makes the same trace."""
    chosen, defaults = settings.arguments(), Settings().arguments()
    given = [
        f"{k}={_expression(v)}" for k, v in chosen.items() if v != defaults[k] and k != "pipeline"
    ]
    arguments = "".join(f"    {each},\n" for each in ("program", repr(chosen["pipeline"]), *given))
    loading = "\n".join([*comments_on_changed_headers(program), f"program = {_loading(program)}"])
    if own := [each.name for each in in_python(settings.plugins)]:
        loading = f"# Run the cell that defines {some(own)} first.\n{loading}"
    return f"import passexplorer as px\n\n{loading}\ntrace = px.run(\n{arguments})\n"
