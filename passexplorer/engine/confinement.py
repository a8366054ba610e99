"""Has the operating system stop a process, and all that it starts, from writing the user's files.

On Linux this is Landlock, which needs no privileges. On macOS it is the system's sandbox.
"""

import ctypes
import json
import os
import stat
import struct
import sys
from collections.abc import Iterable, Mapping, Sequence

_libc = ctypes.CDLL(None, use_errno=True)
_IS_MACOS = sys.platform == "darwin"
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/tty")

# These numbers are the same on every architecture. See <linux/landlock.h>.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_SET_NO_NEW_PRIVILEGES = 38
_WRITE_FILE = 1 << 1
_REMOVE_OR_MAKE = 0b1_1111_1111 << 4
_MOVE_BETWEEN_FOLDERS = 1 << 13
_TRUNCATE = 1 << 14
_READ_FILE = 1 << 2
_RIGHTS_OF_A_FILE = _READ_FILE | _WRITE_FILE | _TRUNCATE
_ANY_CHANGE = _WRITE_FILE | _REMOVE_OR_MAKE | _MOVE_BETWEEN_FOLDERS | _TRUNCATE
# Each right, and the first version of Landlock that has it.
_RIGHTS = {_READ_FILE | _WRITE_FILE | _REMOVE_OR_MAKE: 1, _MOVE_BETWEEN_FOLDERS: 2, _TRUNCATE: 3}


def _checked(result: int) -> int:
    """Return a system call's result, or raise `OSError` if the call failed."""
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"This job could not be confined: {os.strerror(number)}")
    return result


def _landlock_version() -> int:
    """The kernel's version of Landlock, which is less than 1 if it has none."""
    return int(_libc.syscall(_CREATE_RULESET, None, 0, _ASK_VERSION))


def _restrict(limited: int, allowed: Mapping[str, int]) -> None:
    """Give up the rights `limited`, except those `allowed` beneath each path that exists."""
    version = _landlock_version()
    limited &= sum(right for right, since in _RIGHTS.items() if since <= version)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, struct.pack("Q", limited), 8, 0))
    for path, rights in allowed.items():
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            rights &= _RIGHTS_OF_A_FILE
        rule = struct.pack("=Qi", rights & limited, descriptor)
        _checked(_libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0))
        os.close(descriptor)
    _checked(_libc.prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0))
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
    os.close(ruleset)


def _forbid_on_linux(folders: Sequence[str]) -> None:
    """Forbid writes outside these folders, using Landlock."""
    # A JIT writes its code through /proc/self/mem. /dev/stdout opens the job's output again.
    files = dict.fromkeys(("/proc", *_DEVICES, "/proc/self/fd/1"), _WRITE_FILE | _TRUNCATE)
    _restrict(_ANY_CHANGE, files | dict.fromkeys(folders, _ANY_CHANGE))


def _forbid_on_macos(folders: Sequence[str]) -> None:
    """Forbid writes outside these folders, using the system's sandbox."""
    paths = (json.dumps(os.path.realpath(path), ensure_ascii=False) for path in ("/dev", *folders))
    allowed = "".join(f"(subpath {path})" for path in paths)
    profile = f"(version 1)(allow default)(deny file-write*)(allow file-write* {allowed})"
    message = ctypes.c_char_p()
    _checked(_libc.sandbox_init(os.fsencode(profile), ctypes.c_uint64(0), ctypes.byref(message)))


def is_available() -> bool:
    """Whether this system can confine a process. Linux can from 5.13, unless that is turned off."""
    return _IS_MACOS or _landlock_version() >= 1


def forbid_writes_outside(folders: Sequence[str]) -> None:
    """From now on, files can be made, changed or removed only in these folders.

    Files that are open already stay writable. Nothing is done unless this `is_available`.
    """
    if _IS_MACOS:
        _forbid_on_macos(folders)
    elif is_available():
        _forbid_on_linux(folders)


def forbid_reads_outside(paths: Iterable[str]) -> bool:
    """Allow reading only these files and folders. Returns False if the system cannot do that."""
    if sys.platform != "linux" or not is_available():
        return False
    rights = _READ_FILE | _MOVE_BETWEEN_FOLDERS
    _restrict(rights, dict.fromkeys(paths, rights))
    return True
