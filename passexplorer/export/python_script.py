"""Writes the Python that makes a run again."""

from passexplorer.pipeline.plugins import in_python
from passexplorer.pipeline.python_passes import Definition
from passexplorer.pipeline.settings import Settings
from passexplorer.pipeline.target import Target
from passexplorer.programs import editing
from passexplorer.programs.program import Program, expression_for, with_origin
from passexplorer.support.markup import list_briefly
from passexplorer.toolchains.given_command import command_text


def _expression_for_setting(value: object) -> str:
    """Return Python for a setting's value. A Python pass is written as its name."""
    if isinstance(value, list):
        items = (item.name if isinstance(item, Definition) else repr(item) for item in value)
        return f"[{', '.join(items)}]"
    if isinstance(value, Target):
        fields = (f"{name}={field!r}" for name, field in vars(value).items() if field is not None)
        return f"px.Target({', '.join(fields)})"
    return repr(value) if type(value).__module__ == "builtins" else f"px.{value!r}"


def comments_on_changed_headers(program: Program) -> list[str]:
    """Return a script's comment on each file that has changed since a program was loaded."""
    return [
        f"# {path!r} has changed since the program was loaded, so the code may differ."
        for path in editing.changed_headers(program)
    ]


def _expression_for_program(program: Program) -> str:
    """Return Python that gives a program. It holds the source, if the file no longer does."""
    if not editing.has_changed_on_disk(program):
        return expression_for(program)
    if program.front_end:
        return expression_for(editing.compile_again(program))
    return expression_for(with_origin(program, program.origin._replace(call="")))


def _lines_for_program(program: Program) -> list[str]:
    """Return the lines that set `program`. Only its command can give one that has a link."""
    front_end = program.front_end
    is_as_loaded = program.origin.call and not editing.has_changed_on_disk(program)
    if is_as_loaded or not (front_end and front_end.compilation.goes_through_link):
        return [f"program = {_expression_for_program(program)}"]
    compilation = front_end.compilation
    has_command = compilation.link and compilation.link.is_in_command and compilation.command
    if front_end.is_edited or compilation.starts_at_link or not has_command:
        return [
            "# This has the file alone, so the run does not go through the link.",
            f"program = {_expression_for_program(program)}",
        ]
    lines = []
    if not compilation.is_text_on_disk():
        lines.append(f"# First save the source that was run as {str(compilation.path)!r}.")
    call = f"px.record({command_text(compilation)!r}, file={str(compilation.path)!r})"
    return [*lines, f"program = {call}.program"]


def python_script_for(program: Program, settings: Settings) -> str:
    """Return a script that loads a program and runs it with these settings."""
    chosen = settings.arguments()
    defaults = Settings().arguments()
    arguments = ["program", repr(chosen["pipeline"])]
    for name, value in chosen.items():
        if name != "pipeline" and value != defaults[name]:
            arguments.append(f"{name}={_expression_for_setting(value)}")
    lines = ["import passexplorer as px", ""]
    if python_passes := [definition.name for definition in in_python(settings.plugins)]:
        lines.append(f"# Run the cell that defines {list_briefly(python_passes)} first.")
    lines += comments_on_changed_headers(program)
    lines += _lines_for_program(program)
    lines += ["trace = px.run(", *(f"    {argument}," for argument in arguments), ")"]
    return "\n".join(lines) + "\n"
