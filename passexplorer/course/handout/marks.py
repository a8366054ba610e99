"""Finds the parts of a text that are marked as a solution, and takes them out."""

import re
from collections import Counter
from collections.abc import Iterator

from passexplorer.errors import InputError

_SOLUTION_WORD = re.compile(r"(?<![a-z])(solutions?|solns?)(?![a-z])", re.IGNORECASE)
_ANSWER_WORD = re.compile(r"\banswers?\b", re.IGNORECASE)
# nbgrader's markers, and what the report calls the region between two of them.
_REGIONS = {
    "SOLUTION": "solution region",
    "HIDDEN TESTS": "hidden test region",
    "MARK SCHEME": "mark scheme",
}
_MARKER = rf"(BEGIN|END)[ \t]+({'|'.join(_REGIONS)})"
# In lower case it could be prose, so it must then be all that its line says.
_MARKER_LINE = re.compile(rf"{_MARKER}|^[^\w\n]*(?i:{_MARKER})[^\w\n]*$", re.MULTILINE)
_DETAILS_TAG = re.compile(r"<(/?)details\b[^>]*>", re.IGNORECASE)
_SUMMARY = re.compile(r"<summary\b[^>]*>(.*?)(?:</summary|$)", re.IGNORECASE | re.DOTALL)
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.DOTALL)
# A directive of MyST, such as ```{solution} or :::{dropdown} Solution, with its title and options.
_DIRECTIVE = re.compile(
    r"^(?P<fence>`{3,}|:{3,})(?P<heading>\{[\w-]+\}[^\n]*)\n.*?(?:^(?P=fence)[ \t\r]*$|\Z)",
    re.MULTILINE | re.DOTALL,
)
PYTHON_STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
PROSE_STUB = "YOUR ANSWER HERE"


def says_solution(words: str) -> bool:
    """Returns whether a tag, a title or a file's name has the word "solution", in any form."""
    return bool(_SOLUTION_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words)))


def _stub(marker_line: str, language: str) -> str:
    """Returns what takes the place of a solution region, given the line that begins it."""
    indent = marker_line[: len(marker_line) - len(marker_line.lstrip())]
    ending = marker_line[len(marker_line.rstrip("\r\n")) :]
    if language == "prose":
        return indent + PROSE_STUB + ending
    if language == "python" and marker_line.lstrip().startswith("#"):
        return "".join(indent + line + ending for line in PYTHON_STUB.split("\n"))
    # This keeps the signs that make the line a comment, whatever the language is.
    return re.sub(_MARKER, "YOUR CODE HERE", marker_line, flags=re.IGNORECASE)


def without_regions(text: str, language: str, removed: Counter[str]) -> str:
    """Returns a text without the regions between nbgrader's markers, which `removed` counts.

    `language` is "python", "prose" or "other". Raises `InputError` if the markers are not in pairs.
    """
    kept, open_region = [], ""
    for line in text.splitlines(keepends=True):
        marker = _MARKER_LINE.search(line)
        if not marker:
            if not open_region:
                kept.append(line)
            continue
        side, region = (word.upper() for word in marker.groups() if word)
        if side == "BEGIN" and not open_region:
            open_region = region
            removed[_REGIONS[region]] += 1
            if region == "SOLUTION":
                kept.append(_stub(line, language))
        elif side == "END" and region == open_region:
            open_region = ""
        elif not open_region:
            raise InputError(f"END {region} has no BEGIN {region}")
        else:
            break
    if open_region:
        raise InputError(f"BEGIN {open_region} has no END {open_region}")
    return "".join(kept)


def _folds(text: str) -> Iterator[tuple[int, int]]:
    """Yields where each <details> starts and ends. One that is not closed ends with the text."""
    starts = []
    for tag in _DETAILS_TAG.finditer(text):
        if not tag[1]:
            starts.append(tag.start())
        elif starts:
            yield starts.pop(), tag.end()
    for start in starts:
        yield start, len(text)


def _is_solution_fold(fold: str) -> bool:
    """Returns whether a <details> has a summary such as "Solution" or "Show the answer"."""
    summary = _SUMMARY.search(fold)
    title = re.sub(r"<[^>]*>|[*_]", " ", summary[1]) if summary else ""
    return says_solution(title) or bool(_ANSWER_WORD.search(title))


def _folds_left_open(text: str) -> int:
    """Returns how many more <details> a text has than </details>."""
    slashes = _DETAILS_TAG.findall(text)
    return slashes.count("") - slashes.count("/")


def closes_an_earlier_fold(text: str) -> bool:
    """Returns whether a text has more </details> than <details>."""
    return _folds_left_open(text) < 0


def leaves_solution_open(text: str) -> bool:
    """Returns whether a text begins a folded solution, and does not end it."""
    folds = (text[start:end] for start, end in _folds(text))
    return any(_folds_left_open(fold) > 0 and _is_solution_fold(fold) for fold in folds)


def without_folded_solutions(text: str) -> tuple[str, int]:
    """Returns a text without the solutions that a reader would have to unfold, and their number.

    Those are a <details>, a directive of MyST, or an HTML comment, that says it is a solution.
    """
    spans = [(start, end) for start, end in _folds(text) if _is_solution_fold(text[start:end])]
    spans += [match.span() for match in _COMMENT.finditer(text) if says_solution(match[0])]
    spans += [
        match.span() for match in _DIRECTIVE.finditer(text) if says_solution(match["heading"])
    ]
    kept, position, count = "", 0, 0
    for start, end in sorted(spans):
        if start >= position:
            kept += text[position:start]
            count += 1
        position = max(position, end)
    return kept + text[position:], count
