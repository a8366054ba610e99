"""The passes and analyses that the linked LLVM has."""

import functools
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from passexplorer.engine import llvm
from passexplorer.pipeline import machine, numba
from passexplorer.pipeline import plugins as plugin_files
from passexplorer.pipeline.plugin_names import likely_names
from passexplorer.support.frames import frame

_SCOPES = {"LoopNest": "loop-nest", "Machine": "machine", "CGSCC": "cgscc"}
# LLVM's registry tells passes from analyses, but not one kind of pass from another.
_KINDS = {
    "pipeline": r"default|(thin|fat)?lto(-pre-link)?|function-simplification",
    "printer": r"(print|dot|view|verify)\b.*|.*-(eval|stats|verify)|lint|helloworld|instcount"
    r"|kernel-info|check-debugify|count-visits|annotation-remarks|transform-warning",
    "instrumentation": r"(a|hwa|m|t|ty|df|n|rt)san(-module)?|san(cov|md)-module|memprof(-module)?"
    r"|.*-instr-(gen|lower)|instrprof|insert-gcov-profiling|bounds-checking|pseudo-probe|kcfi"
    r"|.*-instrument(er|ation)?|cfguard|cross-dso-cfi|alloc-token|safe-stack|stack-protector",
}


@dataclass(frozen=True)
class Entry:
    """One name at one scope."""

    name: str
    scope: str
    kind: str
    parameters: str = ""
    # Of a plugin's pass, whose name LLVM cannot look up by its class.
    class_name: str = ""
    summary: str = ""

    @property
    def is_pass(self) -> bool:
        """Whether it can stand in a pipeline as it is."""
        return not self.kind.endswith("analysis")


class Registry:
    """Entries, looked up by name."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._by_name: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self._by_name[entry.name].append(entry)

    def find(self, name: str) -> list[Entry]:
        """The entries for a name, which may carry parameters."""
        bare = name[: name.rindex("><") + 1] if "><" in name else name.partition("<")[0]
        with_parameters = [e for e in self._by_name.get(bare, []) if e.parameters or e.class_name]
        return self._by_name.get(name) or with_parameters

    def is_single_pass(self, name: str) -> bool:
        """Whether a name is that of a transform, and not of a whole pipeline."""
        return any(entry.kind == "transform" for entry in self.find(name))


def _entry(line: str, heading: str) -> Entry:
    scope = _SCOPES.get(first := heading.split()[0], first.lower())
    name, parameters = line, ""
    if "params" in heading:
        split = re.fullmatch(r"(print<[^>]*>|[^<]*)<(.*)>", line)
        name, parameters = (split[1], split[2].rstrip(";")) if split else (line, "")
    if "analyses" in heading:
        return Entry(name, scope, "alias analysis" if "alias" in heading else "analysis")
    kinds = (kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name))
    return Entry(name, scope, next(kinds, "transform"), parameters)


@functools.cache
def built_in() -> Registry:
    """The registry without plugins."""
    entries: dict[tuple[str, str, bool], Entry] = {}
    heading = ""
    for line in llvm.registry().splitlines():
        if line.startswith(" "):
            # A name listed twice is the fuller entry the second time.
            entry = _entry(line.strip(), heading)
            entries[entry.name, entry.scope, entry.is_pass] = entry
        else:
            heading = line
    refprune = Entry("refprune", "module", "transform", numba.REFPRUNE_PARAMETERS)
    return Registry([*entries.values(), refprune, Entry("numba", "module", "pipeline")])


def _accepted(plugins: tuple[str, ...], names: Iterable[str], known: Registry) -> Registry:
    """`known`, and those of these names that the plugins take for passes."""
    # The binding would take a name with these for a whole pipeline.
    new = sorted({n for n in names if not known.find(n) and not re.search(r"[,()]", n)})
    found = llvm.probe(plugins, new) if new else []
    added = (Entry(name, scope, "transform", class_name=cls) for name, scope, cls in found)
    return Registry([*known.entries, *added])


@functools.lru_cache(8)
def _discovered(plugins: tuple[str, ...], _builds: tuple[bytes, ...]) -> Registry:
    return _accepted(plugins, (name for path in plugins for name in likely_names(path)), built_in())


def with_plugins(plugins: tuple[plugin_files.Plugin, ...], names: Iterable[str] = ()) -> Registry:
    """The registry with the plugins' passes: those that can be found, and any of these names."""
    files, known = plugin_files.files_of(plugins), built_in()
    if files:
        known = _discovered(files, tuple(map(plugin_files.digest, files)))
    if own := plugin_files.in_python(plugins):
        added = (
            Entry(p.word, p.scope, "transform", p.offered, p.class_name, p.summary) for p in own
        )
        known = Registry([*known.entries, *added])
    return _accepted(files, names, known) if files else known


@functools.cache
def _summaries() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("summaries.toml").read_text(encoding="utf-8"))


def _title(backend_name: str | None) -> str:
    return f"{machine.passes()[backend_name][0]}." if backend_name in machine.passes() else ""


def summary_of(name: str) -> str:
    """A line on what a pass does, or "" for a less common one."""
    return _summaries().get(name) or _title(name)


def _summary(entry: Entry) -> str:
    if entry.class_name:
        return entry.summary or f"From a plugin: {entry.class_name}."
    if entry.scope == "machine":
        return _title(machine.spelling(entry.name))
    return _summaries().get(
        f"require<{entry.name}>" if entry.kind == "analysis" else entry.name, ""
    )


def table_of(registry: Registry) -> pd.DataFrame:
    """See `px.passes`."""
    of_back_end = (
        Entry(name, "machine", "analysis" if is_analysis else "transform")
        for name, (_, is_analysis) in machine.passes().items()
        if not registry.find(name)
    )
    entries = (*registry.entries, *of_back_end)
    rows = ((e.name, e.scope, e.kind, e.parameters, _summary(e)) for e in entries)
    return frame(rows, dict.fromkeys(("name", "scope", "kind", "parameters", "summary"), str))


def search(table: pd.DataFrame, words: str) -> pd.DataFrame:
    """The rows of `passes` that have all the words: best matches first, then the better known."""
    query = words.strip().lower()
    names = table["name"].str.lower()
    text = names + " " + table["summary"].str.lower()
    found = pd.Series(True, table.index)
    for word in query.split():
        found &= text.str.contains(word, regex=False)
    order = pd.DataFrame(
        {
            "inexact": names != query,
            "elsewhere": ~names.str.contains(query, regex=False),
            "of the back end": table["scope"] == "machine",
            "obscure": table["summary"] == "",
            "inert": table["kind"] != "transform",
            "name": names,
        }
    )[found]
    return table.loc[order.sort_values(list(order.columns)).index]
