"""On a machine without lld, the notebook on the whole program says what to install."""

from pathlib import Path

import pytest
from kernels import read

import passexplorer as px
from passexplorer.toolchains import lld


def test_the_first_link_says_how_to_install_lld(tmp_path, monkeypatch):
    # lld is also looked for in folders of the system, which a test cannot empty.
    monkeypatch.setattr(lld, "lld_at", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    notebook = read("19-whole-program")
    assert "needs Linux, clang 22, and LLVM's linker lld 22" in notebook.cells[0].source
    *sources, without_a_link, first_link = [
        cell.source for cell in notebook.cells if cell.cell_type == "code"
    ][:4]
    for source in sources:
        magic, text = source.split("\n", 1)
        Path(magic.removeprefix("%%writefile ")).write_text(text)
    names = {}
    exec(without_a_link, names)
    assert names["alone"].final.functions == ["main"]
    with pytest.raises(px.InputError, match=r"takes lld 22.*apt-get install lld-22"):
        exec(first_link, names)
