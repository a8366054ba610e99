"""The constants that the JavaScript imports from protocol.js, which assets.py writes out for it."""

from passexplorer.analysis.source_files import LINES
from passexplorer.ir.glossary import explanations
from passexplorer.ir.lifetime import MARKER_PATTERN
from passexplorer.ir.tokens import KINDS, TokenKind
from passexplorer.probes import overlays
from passexplorer.support import palette
from passexplorer.viewer import protocol
from passexplorer.viewer.session_protocol import SessionParts

CONSTANTS = {
    "STEPS_PER_PAGE": protocol.STEPS_PER_PAGE,
    "FIRST_ROW_COUNT": protocol.FIRST_ROW_COUNT,
    "MOST_FUNCTION_TILES": protocol.MOST_FUNCTION_TILES,
    "MINE": protocol.MINE,
    "LINES": LINES,
    "ASSEMBLY_MARK": protocol.ASSEMBLY_TOKENS[0],
    "MARKER_PATTERN": MARKER_PATTERN,
    "SESSION_PARTS": list(SessionParts.__annotations__),
    "KINDS": KINDS,
    "LIGHT_COLOURS": palette.LIGHT,
    "OVERLAYS": list(overlays.KINDS),
    "GLOSSARY": explanations(),
    "TOKEN_KINDS": [kind.name.lower() for kind in TokenKind],
}
