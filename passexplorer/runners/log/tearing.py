"""Refuses a log whose dumps were printed at the same time, and so run into each other.

LLVM prints a word at a time, and nothing says which thread a word is from. Such a log cannot be
taken apart again, and even a dump that looks whole may have another's words in it.
"""

import re
from collections import Counter

from passexplorer.errors import InputError
from passexplorer.ir.dumps import DumpContents
from passexplorer.runners.log.banners import MARK, Banner, BannerEvent
from passexplorer.store.schema import Scope

_WITH_DUMP = (BannerEvent.BEFORE, BannerEvent.AFTER, BannerEvent.START)
_LINE_OF_A_BODY = re.compile(r"^  (?:%\S+ = \w|br |ret |store |call )|; preds = ", re.MULTILINE)


def _refusal() -> InputError:
    """The error for a log whose dumps are interleaved."""
    return InputError(
        "The dumps in this log are interleaved or out of place, as when several threads or "
        "compilers print at once. Make it again with one job: -Ccodegen-units=1 for rustc, -j1 "
        "for make or cargo, --thinlto-jobs=1 for lld. Or use px.record."
    )


class Tearing:
    """Watches a log for interleaved dumps. Text that is merely lost or damaged is let through."""

    def __init__(self) -> None:
        self._has_stray_code = False
        self._functions: set[str] = set()  # those that a banner has named
        self._modules = Counter[str]()  # how much evidence there is of each
        self._banners = self._torn_banners = self._cut_dumps = self._misplaced = 0

    def note_other_text(self, text: str) -> None:
        """Count the pieces of banners in some text that is no part of a dump."""
        self._torn_banners += min(text.count("Dump"), text.count("***") // 2)

    def finish(self) -> None:
        """Raise `InputError` if most of the log's banners were torn apart."""
        if self._torn_banners > max(self._banners, 3):
            raise _refusal()

    def check(self, banner: Banner, contents: DumpContents) -> None:
        """Raise `InputError` once dumps are seen to go on inside others."""
        if MARK in banner.class_name:
            raise _refusal()
        self._banners += 1
        unit = banner.unit
        function = unit.functions[0] if unit and unit.scope is Scope.FUNCTION else ""
        self._functions.add(function)
        if contents.other_text and _LINE_OF_A_BODY.search(contents.other_text):
            self._has_stray_code = True
        if contents.module_id is not None:
            self._modules[contents.module_id] += 2 if banner.event is BannerEvent.START else 1
        elif contents.functions:
            if len(contents.functions) > 1 or function not in contents.functions:
                is_announced = not function and banner.event in _WITH_DUMP
                others = contents.functions.keys() - {function, ""}
                self._misplaced += not (is_announced or self._functions.isdisjoint(others))
        elif function and not contents.loop and banner.event in _WITH_DUMP:
            self._cut_dumps += 1
        self._cut_dumps += contents.is_cut
        if not self._cut_dumps:
            return
        # One odd line proves nothing, since damage may have made it.
        has_two_modules = sum(count > 1 for count in self._modules.values()) > 1
        is_torn = self._has_stray_code or self._cut_dumps > 2
        if self._misplaced > 1 or (is_torn and has_two_modules):
            raise _refusal()
