"""Lines of code as the viewer gets them: in tokens, and linked to the source."""

from passexplorer.analysis.source_files import LINES, SourceFiles
from passexplorer.ir import listing
from passexplorer.ir.tokens import tokens_of
from passexplorer.support.markup import counted
from passexplorer.viewer.protocol import CodeLine

_MOST_CHARACTERS = 1_000_000


def shortened_text(text: str, where: str) -> str:
    """As much of a text as a pane can take. Its end says how much more there is, and `where`."""
    rest = len(text) - _MOST_CHARACTERS
    if rest <= 0:
        return text
    return f"{text[:_MOST_CHARACTERS]}\n... and {counted(rest, 'more character')}, in {where}"


def place_in_functions_file(frames: tuple[int, ...]) -> int:
    """The innermost of an instruction's places that is in the file of its function; or 0."""
    return next((place for place in frames if place // LINES == frames[-1] // LINES), 0)


def unlinked(text: str) -> CodeLine:
    """A coloured line that is linked to no block, instruction or source line."""
    return CodeLine(text, 0, 0, 0, tokens_of(text), ())


def linked(files: SourceFiles, line: listing.ListingLine) -> CodeLine:
    """A coloured line that is linked to its block, its instruction and its source lines."""
    text, block, instruction = line
    frames = files.places_of(files.locations.frames_of(instruction.text)) if instruction else ()
    keys = block.id if block else 0, instruction.id if instruction else 0
    return CodeLine(text, *keys, place_in_functions_file(frames), tokens_of(text), frames)
