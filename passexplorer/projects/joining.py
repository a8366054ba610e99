"""Joins the summaries of two pieces of work on one file, such as its compile and its link."""

from collections.abc import Iterable, Iterator

from passexplorer.projects.summary import (
    FileSummary,
    FunctionSummary,
    PackedRows,
    merged_passes,
    merged_remarks,
    original_symbol,
)


def _sum_of_known(*figures: float | None) -> float | None:
    """Return the sum of the figures that are known, or None if none is."""
    known = [figure for figure in figures if figure is not None]
    return sum(known) if known else None


def _joined_functions(
    earlier: Iterable[FunctionSummary], later: Iterable[FunctionSummary], has_code: bool
) -> Iterator[FunctionSummary]:
    """Yield the later functions with their earlier time too, and then the other earlier ones."""
    remaining: dict[str, FunctionSummary] = {}
    for function in earlier:
        if function.code_bytes:
            yield function
        else:
            remaining[function.symbol] = function
    # The linker renames a static function, so those that kept their names are paired first.
    for function in sorted(later, key=lambda function: function.symbol not in remaining):
        symbol = function.symbol
        if before := remaining.pop(symbol, None) or remaining.pop(original_symbol(symbol), None):
            function = function._replace(
                seconds=_sum_of_known(before.seconds, function.seconds),
                path=function.path or before.path,
                line=function.line or before.line,
            )
        yield function
    for function in remaining.values():
        yield function._replace(code_bytes=0) if has_code else function


def joined(earlier: FileSummary, later: FileSummary) -> FileSummary:
    """Return one summary with the time, the code and the remarks of two."""
    names_of_figures = FileSummary._fields[: FileSummary._fields.index("error")]
    figures = {
        name: _sum_of_known(getattr(earlier, name), getattr(later, name))
        for name in names_of_figures
    }
    has_code = later.code_bytes is not None
    functions = _joined_functions(earlier.functions.unpack(), later.functions.unpack(), has_code)
    return earlier._replace(
        **figures,  # type: ignore[arg-type]
        error="\n".join(filter(None, [earlier.error, later.error])) or None,
        functions=PackedRows(functions),
        passes=PackedRows(merged_passes([*earlier.passes.unpack(), *later.passes.unpack()])),
        remarks=PackedRows(merged_remarks([*earlier.remarks.unpack(), *later.remarks.unpack()])),
        notes=(*earlier.notes, *later.notes),
    )
