"""Read in its order, the course uses no term before it has defined it."""

import re

import nbformat
import pytest
from kernels import NOTEBOOKS, read
from terms import TERMS

STEMS = [path.stem for path in NOTEBOOKS]
_BOLD = re.compile(r"\*\*(?!Predict\.|\d+\.)(\w.*?)\*\*")
_COMMENT_OR_DOCSTRING = re.compile(r'(?m)(?:^|\s)(?:#|//) (.*)|:\n +"""((?s:.*?))"""')
_HEADING = re.compile(r"(#+) (.*)")


def paragraphs_of(cell):
    """Returns what a student reads as English in a cell, without code or links to notebooks."""
    if cell.cell_type == "code":
        paragraphs = ["".join(parts) for parts in _COMMENT_OR_DOCSTRING.findall(cell.source)]
    else:
        paragraphs = re.sub(r"(?s)```.*?```", "", cell.source).split("\n\n")
    readable = []
    for paragraph in paragraphs:
        text = re.sub(r"\*\*`(.*?)`\*\*", r"**\1**", " ".join(paragraph.split()))
        readable.append(re.sub(r"`.*?`|\[[^]]*\]\([^)]*\.ipynb\)", "_", text))
    return readable


def prose_of(notebook):
    """Returns a notebook's prose. A heading is put after its section, whose terms it may name."""
    paragraphs = []
    open_headings = []
    for cell in notebook.cells:
        for paragraph in paragraphs_of(cell):
            heading = _HEADING.fullmatch(paragraph)
            if not heading:
                paragraphs.append(paragraph)
                continue
            while open_headings and len(open_headings[-1][1]) >= len(heading[1]):
                paragraphs.append(open_headings.pop()[2])
            open_headings.append(heading)
    return "\n".join([*paragraphs, *(heading[2] for heading in open_headings)])


def early_uses(prose, terms):
    """Returns each term that the prose uses before it is in bold, with the words around that."""
    uses = {}
    for term, other_forms in terms.items():
        forms = "|".join(filter(None, [f"{re.escape(term)}s?", other_forms]))
        before = re.split(rf"(?i)\*\*{re.escape(term)}\*\*", prose)[0]
        if use := re.search(rf"(?i).{{0,40}}\b(?:{forms})\b.{{0,40}}", before):
            uses[term] = use[0]
    return uses


@pytest.fixture(scope="module")
def prose():
    return {stem: prose_of(read(stem)) for stem in STEMS}


@pytest.mark.parametrize("stem", STEMS)
def test_what_a_notebook_has_in_bold_are_the_terms_that_it_defines(stem, prose):
    in_bold = [term.lower() for term in _BOLD.findall(prose[stem])]
    assert sorted(in_bold) == sorted(term.lower() for term in TERMS.get(stem, {}))


@pytest.mark.parametrize("stem", TERMS)
def test_no_term_is_used_before_it_is_defined(stem, prose):
    so_far = "\n".join(prose[earlier] for earlier in STEMS[: STEMS.index(stem) + 1])
    assert early_uses(so_far, TERMS[stem]) == {}


def test_no_term_is_defined_twice():
    terms = [term.lower().removesuffix("s") for defined in TERMS.values() for term in defined]
    assert {term for term in terms if terms.count(term) > 1} == set()


@pytest.mark.parametrize(
    ("markdown", "code", "is_early"),
    [
        ("Two back\nedges.", "", True),
        ("A *backedge*.", "", True),
        ("## Back edges\n\nLater.\n\n## Loops", "", True),
        ("", "x = 1  # the back edge", True),
        ("", 'def f():\n    """Finds a\n    back edge."""', True),
        ("## Back edges", "backedge = 1", False),
        ("`back edge`, and [back edges](02-dominance.ipynb)\n\n```\nback edge\n```", "", False),
    ],
)
def test_what_counts_as_an_early_use(markdown, code, is_early):
    cells = [
        nbformat.v4.new_markdown_cell(markdown),
        nbformat.v4.new_code_cell(code),
        nbformat.v4.new_markdown_cell("A **back edge** closes a loop, as every back edge does."),
    ]
    text = prose_of(nbformat.v4.new_notebook(cells=cells))
    assert bool(early_uses(text, {"back edge": "backedge"})) == is_early
