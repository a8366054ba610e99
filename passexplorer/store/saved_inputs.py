"""What a saved trace holds of its run's input, so that LLVM can be asked about it later."""

from typing import Any, NamedTuple

# An optional key of `SavedInputs.settings`: the options of opt and llc that stand for the command
# of the compiler that ran the passes.
COMPILER_FLAGS = "compiler_flags"


class SavedCommand(NamedTuple):
    """The command of a saved run's program. It is only shown: nothing runs it unless asked to."""

    text: str = ""
    # The compiler's pipeline for it, such as "default<O2>"; or "" if that is not known.
    pipeline: str = ""
    # Whether it is known that `SavedInputs.arguments` has every one of the command's options.
    is_saved_whole: bool = False


class SavedInputs(NamedTuple):
    """The module and the settings that a run was given, as plain data."""

    module: bytes
    settings: dict[str, Any]
    # The compiler that ran the passes, or "" if our own LLVM did.
    compiler: str
    # The source's types, which calls need. See programs/types_of_programs.py.
    types: str = ""
    # The compiler's arguments, which an edit of the source needs. See
    # toolchains/received_sources.py.
    arguments: tuple[str, ...] = ()
    # If a compiler generated code: the module that its back end was given, as bitcode that also
    # describes the target machine. See native/driver/SavedMachine.h.
    back_end_input: bytes = b""
    command: SavedCommand = SavedCommand()
