"""The viewer's logic, called directly in a blank page."""

import pytest

from passexplorer.ir.tokens import tokens_of
from passexplorer.viewer import assets


@pytest.fixture
def call(page):
    def evaluate(module, function, argument=None):
        source = f"async (given) => {{ {assets.script(module)}\nreturn ({function})(given) }}"
        return page.evaluate(source, argument)

    return evaluate


def rows(*lines):
    """Rows of a diff, from its lines and the index of each one's partner."""
    return [
        [text[0], [text[1:], 0, 0, 0, list(tokens_of(text[1:])), []], at, False]
        for text, at in lines
    ]


def test_only_what_differs_within_a_line_is_marked(call):
    given = rows(('-  %"🙂" = add i32 %a, 1', 1), ('+  %"🙂" = add nsw i32 %b, 1', 0))
    marked = """(rows) => linkPartners(rows).map((entry) => markedTokens(entry)
        .filter(({ marked, text }) => marked && text.trim()).map(({ text }) => text))"""
    assert call("pairing.js", marked, given) == [["%a"], ["nsw", "%b"]]


def test_partners_face_each_other_and_no_line_is_lost(call):
    given = rows((" same", -1), ("-gone", -1), ("-old", 3), ("+new", 2), ("+fresh", -1))
    faced = """(rows) => sideBySide(linkPartners(rows))
        .map((row) => row.map((entry) => entry?.line[0] ?? null))"""
    expected = [["same", "same"], ["gone", None], ["old", "new"], [None, "fresh"]]
    assert call("pairing.js", faced, given) == expected


def test_a_question_is_asked_once_and_a_failure_is_thrown(call):
    asking = """async () => {
      const asked = [];
      const host = { ask: async ([name], run) => {
        asked.push([name, run]);
        return name === "ir" ? { value: 2 } : { error: "no" };
      } };
      const ask = cachedAsk(host, { run: 7, answers: [[["source"], { value: 1 }]] });
      const values = await Promise.all([ask("source"), ask("ir", 1), ask("ir", 1), ask("ir", 2)]);
      return [values, await ask("diff").catch((error) => error.message), asked];
    }"""
    asked = [["ir", 7], ["ir", 7], ["diff", 7]]
    assert call("request_cache.js", asking) == [[1, 2, 2, 2], "no", asked]


def test_of_the_tasks_that_wait_only_the_last_runs(call):
    queueing = """async () => {
      const ran = [];
      const start = latestOnly();
      await Promise.all([1, 2, 3].map((n) => start(async (isStale) => {
        await null;
        ran.push([n, isStale()]);
      })));
      return ran;
    }"""
    assert call("request_cache.js", queueing) == [[1, True], [3, False]]


def test_a_selected_block_gives_the_others_their_roles_and_is_followed_by_name(call):
    def block(key, name, parent, frontier):
        names = {"name": name, "reference": f"%{name}"}
        return {"key": key, **names, "parent": parent, "frontier": frontier, "places": []}

    blocks = [
        block(1, "top", 0, []),
        block(2, "a", 1, [4]),
        block(3, "b", 2, [4]),
        block(4, "end", 1, []),
    ]
    selecting = """(blocks) => {
      const selection = new Selection(() => {});
      selection.choose(null, { block: { owner: "f", key: 0, name: "%a" } });
      selection.assignRoles(blocks);
      const seen = [[...selection.roles]];
      selection.assignRoles(blocks.slice(0, 1));
      seen.push(selection.legend());
      selection.carryTo("g");
      selection.assignRoles([{ ...blocks[1], key: 9 }]);
      return [...seen, selection.block];
    }"""
    assert call("selection.js", selecting, blocks) == [
        [[2, "chosen"], [3, "dominated"], [4, "frontier"]],
        [["chosen", "a is not there now"]],
        {"owner": "g", "key": 9, "name": "a"},
    ]


def test_the_reason_for_no_analysis_greys_that_view_alone(call):
    greyed = """(overview) => {
      const pane = new Pane("first", "diff");
      pane.reset(overview, {});
      return [...pane.chooser.options].filter(({ title }) => title).map((o) => [o.text, o.title]);
    }"""
    overview = {"live": True, "tables": [], "whyNot": {"analysis": "LLVM cannot read this IR."}}
    assert call("pane.js", greyed, overview) == [["Analysis", "LLVM cannot read this IR."]]
