"""An Explorer's watchers and observers: which locks they run under, and what they end up with."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import traitlets
from explorer_user import User

import passexplorer as px
from passexplorer.tasks.cancellation import LatestTask
from passexplorer.tasks.executor import wait_for_background_work
from passexplorer.widgets.watchers import NO_LIMIT, Watchers


@pytest.fixture
def user():
    return User(px.example("ssa"), "mem2reg")


def test_no_watcher_holds_the_sessions_lock_and_no_observer_holds_any(user):
    session, watched, observed = user.session, [], []

    def held_locks():
        return session._lock._is_owned(), session.controls_lock._is_owned()

    session.watch(lambda view: watched.append(held_locks()) or view, lambda _: None)
    session.watch(lambda view: view, lambda _: watched.append(held_locks()))
    user.explorer.observe(lambda _: observed.append(held_locks()))
    user.type(user.picker.text, "sroa,dce")
    user.explorer.pipeline = "mem2reg,gvn"
    user.explorer._viewer.reveal(1)
    user.edit("int f(void) { return 1; }")
    user.press("Undo")
    user.explorer.trace = px.run(px.example("ssa"), "dce")
    assert wait_for_background_work(60)
    assert set(watched) == {(False, True)}
    assert set(observed) == {(False, False)}


def test_a_slow_observer_holds_nothing_up_and_then_hears_of_the_latest_run(user):
    may_return, heard = threading.Event(), queue.Queue()

    def observer(change):
        heard.put((change.old[0].name, change.new[0].name))
        assert may_return.wait(60)

    assert wait_for_background_work(60)
    user.explorer.observe(observer, "trace")
    # The change is made as a run's own thread makes one, so that this thread is not the observer's.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(user.picker.text.set_state, {"value": "sroa"})
        try:
            assert heard.get(timeout=60) == ("mem2reg", "sroa")
            user.type(user.picker.text, "gvn")
            assert user.type(user.picker.text, "dce").trace[0].name == "dce"
            assert user.explorer._viewer.trace is user.explorer.trace
            assert heard.empty()
        finally:
            may_return.set()
    assert heard.get(timeout=60) == ("sroa", "dce")


def test_an_assignment_returns_after_its_run_and_its_observers(user):
    explorer, heard = user.explorer, []
    explorer.observe(lambda change: heard.append((change.new, explorer.trace[0].name)), "pipeline")
    for pipeline in ("sroa", "dce"):
        explorer.pipeline = pipeline
        assert heard.pop() == (pipeline, pipeline)


def test_no_other_thread_tells_an_observer_of_an_assignment_before_its_run(user, monkeypatch):
    explorer, session, heard = user.explorer, user.session, []
    explorer.observe(lambda change: heard.append((change.new, explorer.trace[0].name)), "pipeline")
    record = session._record

    def record_after_a_change_by_another_thread(*arguments):
        # This is what the hints of the run before do, if they are found just now.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(session.add_to_menu, px.example("licm")).result()
        return record(*arguments)

    monkeypatch.setattr(session, "_record", record_after_a_change_by_another_thread)
    explorer.pipeline = "dce"
    assert heard == [("dce", "dce")]


def test_an_observer_can_change_the_explorer_again(user):
    explorer = user.explorer
    explorer.observe(lambda _: setattr(explorer, "pipeline", "dce"), "trace")
    explorer.pipeline = "sroa"
    assert (explorer.trace[0].name, user.picker.text.value) == ("dce", "dce")


def test_two_linked_explorers_agree(user):
    other = User(px.example("licm"), "mem2reg")
    traitlets.link((user.explorer, "pipeline"), (other.explorer, "pipeline"))
    user.explorer.pipeline = "sroa"
    assert other.explorer.trace[0].name == "sroa"
    other.explorer.pipeline = "dce"
    assert user.explorer.trace[0].name == "dce"


@pytest.mark.parametrize("wait_seconds", [0, NO_LIMIT])
def test_values_from_many_threads_are_shown_in_order_and_end_with_the_last(wait_seconds):
    watchers, lock, changes, shown = Watchers(), threading.Lock(), [], []
    watchers.add(lambda: len(changes), shown.append)

    def change(_):
        with watchers.changing(wait_seconds), lock:
            changes.append(None)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(change, range(4000)))
    assert shown == sorted(set(shown))
    assert shown[-1] == 4000


def test_a_watcher_that_fails_does_not_keep_the_others_from_their_turn():
    watchers, changes, shown = Watchers(), [], []
    watchers.add(lambda: len(changes), lambda _: 1 / 0)
    watchers.add(lambda: len(changes), shown.append)
    with pytest.raises(ZeroDivisionError), watchers.changing(0):
        changes.append(None)
    assert shown == [1]


def test_a_viewer_shows_a_run_whole_even_if_the_task_that_gave_it_is_cancelled():
    viewer, trace = px.Viewer(), px.run(px.example("licm"), codegen=True)
    latest = LatestTask()
    task = latest.replace()
    with task.running():
        latest.cancel()
        viewer.trace = trace
    assert viewer.trace is trace
    assert viewer._overview["answers"]
