"""The Python in the manual runs in a real kernel, and gives what the manual shows."""

from xml.etree import ElementTree

import manual
import pytest
from kernels import ROOT


def words_in_picture(path):
    return sorted("".join(ElementTree.parse(path).getroot().itertext()).split())


@pytest.mark.parametrize(
    "page", manual.pages_with_python(), ids=lambda path: str(path.relative_to(ROOT))
)
def test_the_python_in_a_page_gives_what_the_page_shows(page, tmp_path):
    """After a change that is meant, `make manual` brings the pages up to date."""
    for block, true_text in manual.run_examples(page, tmp_path):
        if block["kind"] == "output":
            assert block["text"] == true_text
        else:
            assert len(block["text"].splitlines()) == len(true_text.splitlines())
    for picture in manual.pictures(page):
        assert words_in_picture(picture) == words_in_picture(tmp_path / picture.name)
