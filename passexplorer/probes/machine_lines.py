"""The source line of a machine instruction, as the tables about the back end give it."""

from passexplorer.analysis.source_files import SourceFiles
from passexplorer.ir.listing import InstructionText
from passexplorer.store.recording import Recording


def source_line_of(run: Recording, instruction: InstructionText) -> int | None:
    """An instruction's line in its function's file; None if it has none.

    For code that was inlined from another file, that is the line of the call.
    """
    frames = run.cached(SourceFiles).locations.frames_of(instruction.text)
    lines = (frame.line for frame in frames if frame.file == frames[-1].file)
    return next(lines, 0) or None
