"""Whatever is slow says what it is doing. Here nothing is quick enough to keep quiet."""

import contextlib
import os
import queue
import termios
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import passexplorer as px
from passexplorer.graphs import graph
from passexplorer.hints import hints
from passexplorer.tasks import progress

SSA = px.example("ssa")


def shown_on_a_terminal(work):
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (24, 80))

    def read():
        shown = b""
        # Linux reports the end as an error.
        with contextlib.suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        return shown.decode()

    with ThreadPoolExecutor(1) as reader:
        shown = reader.submit(read)
        with os.fdopen(device, "w") as terminal, contextlib.redirect_stderr(terminal):
            work()
        return shown.result()


@pytest.fixture
def trace():
    return px.run(px.example("licm"), "mem2reg,licm")


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (lambda trace, _: px.run(SSA), "Running passes: step"),
        (lambda trace, _: trace.hints, "Looking for hints"),
        (lambda trace, _: trace.remarks, "Collecting remarks"),
        (lambda trace, _: px.compare(trace, trace).steps, "Aligning the steps"),
        (lambda trace, _: px.compare(trace, trace)._repr_html_(), "Comparing the runs: 0"),
        (lambda trace, _: trace.final.cfg("promote").svg, "Laying out"),
        (lambda trace, folder: trace.to_html(folder / "page.html"), "Drawing the page: view"),
    ],
)
def test_one_line_says_what_is_being_done(trace, work, words, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    graph.draw.cache_clear()
    shown = shown_on_a_terminal(lambda: work(trace, tmp_path))
    assert f"\r{words}" in shown
    assert "\n" not in shown


def test_a_line_with_no_unit_shows_the_count_of_the_work_inside_it(monkeypatch):
    monkeypatch.setattr(progress, "TICK_SECONDS", 0)
    shown = []
    with progress.progress_shown_by(shown.append), progress.progress("Collecting remarks"):
        with progress.progress("Running passes", "step") as report:
            report(1200)
            with progress.progress("Printing", "line") as report_lines:
                report_lines(7)
        progress.tick()
    counted = "Collecting remarks: step 1,200"
    assert shown == [*["Collecting remarks"] * 2, *[counted] * 3, "Collecting remarks"]


def test_quick_work_is_quiet(trace, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 10**6)
    assert shown_on_a_terminal(lambda: trace.hints) == ""


def test_a_file_or_a_pipe_gets_no_line(trace, monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert trace.hints
    assert capsys.readouterr().err == ""


def test_the_explorer_says_that_it_is_looking_for_hints_until_it_has_them(trace, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    statuses, may_go_on, find_hints = queue.Queue(), threading.Event(), hints._find_hints

    def find_slowly(run):
        with progress.progress("Looking for hints"):
            while run is trace.recording and not may_go_on.wait(0.01):
                progress.tick()
            return find_hints(run)

    monkeypatch.setattr(hints, "_find_hints", find_slowly)
    session = px.Explorer(px.example("ssa"), "")._session
    session.watch(lambda view: view.status, statuses.put)
    summary = "On licm.c: 8 steps, 3 of which changed the IR"
    try:
        session.show_trace(trace)
        while not statuses.get(timeout=60).startswith(f"{summary}. Looking for hints: "):
            pass
    finally:
        may_go_on.set()
    while statuses.get(timeout=60) != summary:
        pass
