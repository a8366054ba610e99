"""Parses one dump of a log, and decides whether a crash or the log's end has cut it short."""

from passexplorer.errors import InputError
from passexplorer.ir import dumps
from passexplorer.ir.dumps import DumpContents
from passexplorer.runners.log import crashes
from passexplorer.runners.log.banners import Banner, BannerEvent
from passexplorer.runners.log.stream import Dump


def parse_dump(banner: Banner, dump: Dump, previous_dump: str, last_module: str) -> DumpContents:
    """The contents of a dump, with `is_cut` set if it is incomplete.

    `previous_dump` and `last_module` are the texts of the dump before it and of the last whole
    module. Raises `InputError` if the dump is a diff.
    """
    contents = dumps.contents_of(dump.text, may_be_cut=dump.is_last)
    is_empty = not (contents.functions or contents.loop or contents.module_id is not None)
    may_be_diff = is_empty or contents.is_cut or contents.loop or contents.other_text
    if banner.event is BannerEvent.AFTER and may_be_diff and dumps.is_difference(dump.text):
        raise InputError(
            "This log has differences, as from -print-changed=diff or cdiff, which leave too "
            "much out. Make it with plain -print-changed, or with -print-after-all."
        )
    if not dump.is_last and crashes.crash_in(contents.other_text):
        return dumps.contents_of(dump.text, may_be_cut=True)
    if dump.is_last and banner.event in (BannerEvent.BEFORE, BannerEvent.AFTER, BannerEvent.START):
        is_bare = is_empty and not contents.outline and "<null>" not in dump.text
        if is_bare or _is_start_of_module(dump.text, contents, previous_dump, last_module):
            return contents._replace(is_cut=True)
    return contents


def _is_start_of_module(
    text: str, contents: DumpContents, previous_dump: str, last_module: str
) -> bool:
    """Whether the log's last dump is only the first part of a module.

    Nothing marks the end of a module, so the dump is compared with earlier ones.
    """
    if contents.module_id is None or contents.nodes:
        return False
    if not contents.functions and "\n!0 = " in last_module:
        return True
    return len(text.rstrip()) < len(previous_dump.rstrip()) and previous_dump.startswith(text)
