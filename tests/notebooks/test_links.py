"""Every relative link in a Markdown file leads to a file, and every anchor to a heading."""

import os
import re
import urllib.parse
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# These folders, and hidden ones, hold installed or generated files.
_FOLDERS_OF_OTHERS = {"build", "dist", "node_modules"}
_CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
_INLINE_CODE = re.compile(r"`[^`]+`")
_HEADING = re.compile(r"^#{1,6} +(.+)$", re.MULTILINE)
_LINK_TARGET = re.compile(r"\]\(([^)\s]+)[^)]*\)")


def markdown_files():
    """Returns the path of each of the project's Markdown files."""
    paths = []
    for folder, subfolders, names in os.walk(ROOT):
        subfolders[:] = [
            name for name in subfolders if name not in _FOLDERS_OF_OTHERS and name[0] != "."
        ]
        paths += [Path(folder, name) for name in names if name.endswith(".md")]
    return sorted(paths)


def prose_of(page):
    """Returns a page's text without its fenced blocks of code."""
    return _CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """Returns the anchors that GitHub gives to a page's headings."""
    anchors = set()
    times_seen = Counter()
    for heading in _HEADING.findall(prose_of(page)):
        visible_text = _LINK_TARGET.sub("", heading).strip().lower()
        anchor = re.sub(r"[^\w\- ]", "", visible_text).replace(" ", "-")
        if times_seen[anchor]:
            anchors.add(f"{anchor}-{times_seen[anchor]}")
        else:
            anchors.add(anchor)
        times_seen[anchor] += 1
    return anchors


def leads_somewhere(page, target):
    """Returns whether a link's file exists, and has its heading. A link to the web is not tried."""
    address = urllib.parse.urlsplit(target)
    if address.scheme:
        return True
    destination = page
    if address.path:
        destination = page.parent / urllib.parse.unquote(address.path)
    if not destination.exists():
        return False
    if address.fragment and destination.suffix == ".md":
        return urllib.parse.unquote(address.fragment) in anchors_of(destination)
    return True


def broken_links(page):
    """Returns the targets of a page's links and pictures that lead nowhere."""
    targets = _LINK_TARGET.findall(_INLINE_CODE.sub("code", prose_of(page)))
    return [target for target in targets if not leads_somewhere(page, target)]


@pytest.mark.parametrize("page", markdown_files(), ids=lambda path: str(path.relative_to(ROOT)))
def test_every_link_in_a_page_leads_somewhere(page):
    assert broken_links(page) == []


def test_the_readme_and_the_nested_pages_are_checked():
    assert {ROOT / "README.md", ROOT / "docs/reference/python.md"} <= set(markdown_files())


def test_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# `px.run`, again\n\n## Twice\n\n## Twice\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n\n"
        "[a](other.md) [`b`](other.md#pxrun-again) [c](other.md#twice-1) [d](#top)\n"
        "[e](https://llvm.org/docs/LangRef.html#poison) `table[0](x)`\n"
        "```sh\n# A comment\n[f](in-code.md)\n```\n"
        "[split\nover lines](gone.md) ![g](gone.png) [h](other.md#twice-2) [i](#a-comment)\n"
    )
    assert broken_links(page) == ["gone.md", "gone.png", "other.md#twice-2", "#a-comment"]
