"""The viewer's JavaScript and CSS, each joined into one text."""

import functools
import json
import re
from pathlib import Path

from passexplorer.support import palette
from passexplorer.viewer.script_constants import CONSTANTS

_STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)
# The elements that the variables for colours are set on.
_THEMED = ":is(.px-viewer, .px-explorer, .px-controls-panel, .px-page)"


def _collect_modules(name: str, modules: dict[str, str]) -> None:
    """Add a module to `modules`, after all that it imports, without its imports and exports."""
    if name not in modules:
        text = (_STATIC / name).read_text(encoding="utf-8")
        for needed in _IMPORT.findall(text):
            _collect_modules(needed, modules)
        modules[name] = re.sub(
            r"^export (?!default)", "", _IMPORT.sub("", text), flags=re.MULTILINE
        )


@functools.cache
def script(entry: str) -> str:
    """A JavaScript module and all that it imports, joined into one script.

    anywidget loads it from a Blob, where imports fail. The modules
    then share one scope, so no two may use the same top-level name.
    """
    modules: dict[str, str] = {"protocol.js": ""}
    _collect_modules(entry, modules)
    code = "\n".join(modules.values())
    used = {name: value for name, value in CONSTANTS.items() if re.search(rf"\b{name}\b", code)}
    return "".join(f"const {name} = {json.dumps(value)};\n" for name, value in used.items()) + code


def _colour_variables(colours: dict[str, str]) -> str:
    """The declarations of a CSS variable for each colour. A Jupyter theme's background wins."""
    values = colours | {"paper": f"var(--px-theme-paper, {colours['paper']})"}
    return "".join(f"--px-{name}:{value};" for name, value in values.items())


def _colour_rules() -> list[str]:
    """The CSS that sets the colours' variables, light or dark, and paints pictures with them."""
    on_dark_page = f'{palette.DARK_PAGE} {_THEMED}, .px-page[data-jp-theme-light="false"]'
    variables = {name: f"var(--px-{name})" for name in palette.COLOURS}
    return [
        f"{_THEMED} {{{_colour_variables(palette.LIGHT)}}}",
        f"{on_dark_page} {{color-scheme:dark;{_colour_variables(palette.DARK)}}}",
        palette.rules_for_pictures(variables, within=".px-picture "),
        f"{palette.DARK_PAGE} .px-printed {{{palette.DARKENING_FILTER}}}",
    ]


@functools.cache
def styles() -> str:
    """The rules for colours and all of the viewer's style sheets, joined into one text."""
    sheets = [path.read_text(encoding="utf-8") for path in sorted(_STATIC.glob("*.css"))]
    return "\n".join([*_colour_rules(), *sheets])
