"""The viewer's JavaScript and CSS, each joined into one text."""

import functools
import json
import re
from pathlib import Path

from passexplorer.viewer.protocol import CONSTANTS

_STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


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


@functools.cache
def styles() -> str:
    """All of the viewer's style sheets, joined into one text."""
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_STATIC.glob("*.css")))
