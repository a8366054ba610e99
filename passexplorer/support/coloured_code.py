"""Source and IR as HTML for a cell's output, in colours for a light page and for a dark one.

The light colours are inline, so that an untrusted notebook, which drops style sheets, keeps them.
"""

import functools
import html
from typing import Any

from pygments.lexer import Lexer
from pygments.styles.friendly import FriendlyStyle
from pygments.token import Token

from passexplorer.support.palette import DARK, DARK_PAGE

# The colour of each kind of token on a dark page, as in the viewer. The first that fits counts.
_DARK_COLOURS = {
    Token.Keyword.Type: "teal",
    Token.Keyword: "purple",
    Token.Name.Variable.Global: "orange",
    Token.Name.Function: "orange",
    Token.Name.Variable: "accent",
    Token.Literal: "amber",
    Token.Comment: "faint",
    Token: "ink",
}
# The CSS for a panel of code, which has the class px-cell-code.
DARK_RULES = (
    f"{DARK_PAGE} .px-cell-code{{background:{DARK['panel']}!important;"
    f"border-color:{DARK['rule']}!important;color:{DARK['ink']}!important;"
    + "".join(
        f"& .px-{name}-token{{color:{DARK[name]}!important}}"
        for name in dict.fromkeys(_DARK_COLOURS.values())
    )
    + "}"
)


@functools.cache
def _attributes_for(kind: Any) -> str:
    """Return the class and the style of a kind of token as HTML attributes; "" if it has none."""
    if kind in Token.Text:
        return ""
    # A lexer may make up kinds of its own, below those that have a style.
    while not FriendlyStyle.styles_token(kind):
        kind = kind.parent
    look = FriendlyStyle.style_for_token(kind)
    declarations = []
    if look["color"]:
        declarations.append(f"color:#{look['color']}")
    if look["bold"]:
        declarations.append("font-weight:bold")
    if look["italic"]:
        declarations.append("font-style:italic")
    if not declarations:
        return ""
    dark_colour = next(name for parent, name in _DARK_COLOURS.items() if kind in parent)
    return f'class="px-{dark_colour}-token" style="{";".join(declarations)}"'


def coloured(text: str, lexer: Lexer) -> str:
    """Return code as HTML, with a span for each token that has a colour."""
    pieces = []
    for kind, piece in lexer.get_tokens(text):
        if attributes := _attributes_for(kind):
            pieces.append(f"<span {attributes}>{html.escape(piece)}</span>")
        else:
            pieces.append(html.escape(piece))
    return "".join(pieces)
