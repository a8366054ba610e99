"""An old name, until its last users import it from its new module."""

from passexplorer.toolchains.table import is_command

__all__ = ["is_command"]
