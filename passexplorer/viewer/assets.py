"""The viewer's JavaScript and CSS, each joined into one text."""

import functools
import json
import re
from pathlib import Path

from passexplorer.viewer.protocol import CONSTANTS

_STATIC = Path(__file__).parent / "static"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+\.js)";\n', re.MULTILINE)


def _modules(name: str, done: dict[str, str]) -> None:
    if name not in done:
        text = (_STATIC / name).read_text(encoding="utf-8")
        for needed in _IMPORT.findall(text):
            _modules(needed, done)
        done[name] = re.sub(r"^export (?!default)", "", _IMPORT.sub("", text), flags=re.MULTILINE)


@functools.cache
def script(entry: str) -> str:
    """A module and all that it imports. anywidget loads it from a Blob, where imports fail.

    The modules then share one scope, so no two may use the same top-level name.
    """
    modules: dict[str, str] = {"protocol.js": ""}
    _modules(entry, modules)
    code = "\n".join(modules.values())
    used = {name: value for name, value in CONSTANTS.items() if re.search(rf"\b{name}\b", code)}
    return "".join(f"const {name} = {json.dumps(value)};\n" for name, value in used.items()) + code


@functools.cache
def styles() -> str:
    """All the style sheets."""
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_STATIC.glob("*.css")))
