"""Old names, until their last users import them from their new modules."""

from passexplorer.toolchains.compilation import FrontEndOutput as Build
from passexplorer.toolchains.installed import LLVM_MAJOR, find_program

__all__ = ["LLVM_MAJOR", "Build", "find_program"]
