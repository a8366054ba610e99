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
class RegistryEntry:
    """A pass, an analysis or a named pipeline, at one scope such as "function"."""

    name: str
    scope: str
    kind: str
    parameters: str = ""
    # Set only for a plugin's pass, whose name LLVM cannot look up by its class.
    class_name: str = ""
    summary: str = ""

    @property
    def is_pass(self) -> bool:
        """Whether it can be named in a pipeline as it is, which an analysis cannot."""
        return not self.kind.endswith("analysis")


class Registry:
    """The passes, analyses and named pipelines that a run may use, looked up by name."""

    def __init__(self, entries: Iterable[RegistryEntry]) -> None:
        self.entries = list(entries)
        self._by_name: defaultdict[str, list[RegistryEntry]] = defaultdict(list)
        for entry in self.entries:
            self._by_name[entry.name].append(entry)

    def find(self, name: str) -> list[RegistryEntry]:
        """Returns the entries for a name, one for each scope. The name may have `<parameters>`."""
        bare = name[: name.rindex("><") + 1] if "><" in name else name.partition("<")[0]
        with_parameters = [
            entry for entry in self._by_name.get(bare, []) if entry.parameters or entry.class_name
        ]
        return self._by_name.get(name) or with_parameters

    def is_single_pass(self, name: str) -> bool:
        """Returns whether a name is that of a transform, and not of a whole pipeline."""
        return any(entry.kind == "transform" for entry in self.find(name))


def _parse_entry(line: str, heading: str) -> RegistryEntry:
    """Returns the entry for a line of `opt -print-passes`, given the heading above it."""
    first = heading.split()[0]
    scope = _SCOPES.get(first, first.lower())
    name = line
    parameters = ""
    if "params" in heading:
        split = re.fullmatch(r"(print<[^>]*>|[^<]*)<(.*)>", line)
        if split:
            name = split[1]
            parameters = split[2].rstrip(";")
    if "analyses" in heading:
        return RegistryEntry(name, scope, "alias analysis" if "alias" in heading else "analysis")
    kinds = (kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name))
    return RegistryEntry(name, scope, next(kinds, "transform"), parameters)


@functools.cache
def built_in() -> Registry:
    """Returns the registry of the linked LLVM and Numba's additions, without any plugin."""
    entries: dict[tuple[str, str, bool], RegistryEntry] = {}
    heading = ""
    for line in llvm.registry().splitlines():
        if line.startswith(" "):
            # If a name is listed twice, its second entry says more, so that one is kept.
            entry = _parse_entry(line.strip(), heading)
            entries[entry.name, entry.scope, entry.is_pass] = entry
        else:
            heading = line
    refprune = RegistryEntry("refprune", "module", "transform", numba.REFPRUNE_PARAMETERS)
    return Registry([*entries.values(), refprune, RegistryEntry("numba", "module", "pipeline")])


def _with_accepted_names(
    plugins: tuple[str, ...], names: Iterable[str], known: Registry
) -> Registry:
    """Returns `known`, plus those of the names that the plugins accept as passes."""
    # The binding would take a name with these for a whole pipeline.
    unknown_names = sorted(
        {
            candidate
            for candidate in names
            if not known.find(candidate) and not re.search(r"[,()]", candidate)
        }
    )
    accepted = llvm.probe(plugins, unknown_names) if unknown_names else []
    added = (
        RegistryEntry(name, scope, "transform", class_name=class_name)
        for name, scope, class_name in accepted
    )
    return Registry([*known.entries, *added])


@functools.lru_cache(8)
def _with_discovered_passes(plugins: tuple[str, ...], _builds: tuple[bytes, ...]) -> Registry:
    """Returns the built-in registry, plus the passes whose names the plugins' files reveal.

    `_builds` holds the files' hashes, so that a rebuilt plugin is not answered from the cache.
    """
    return _with_accepted_names(
        plugins, (name for path in plugins for name in likely_names(path)), built_in()
    )


def with_plugins(plugins: tuple[plugin_files.Plugin, ...], names: Iterable[str] = ()) -> Registry:
    """Returns the registry with the plugins' passes added.

    A compiled plugin cannot list its passes, so it is also asked about each of `names`.
    """
    files = plugin_files.files_of(plugins)
    known = built_in()
    if files:
        known = _with_discovered_passes(files, tuple(map(plugin_files.digest, files)))
    if python_passes := plugin_files.in_python(plugins):
        added = (
            RegistryEntry(
                definition.word,
                definition.scope,
                "transform",
                definition.parameter_forms,
                definition.class_name,
                definition.summary,
            )
            for definition in python_passes
        )
        known = Registry([*known.entries, *added])
    return _with_accepted_names(files, names, known) if files else known


@functools.cache
def _summaries() -> dict[str, str]:
    """Returns the one-line summary of each common pass, by its name."""
    return tomllib.loads(Path(__file__).with_name("summaries.toml").read_text(encoding="utf-8"))


def _backend_title(backend_name: str | None) -> str:
    """Returns LLVM's title for a back-end pass as a sentence, or "" if it is not one."""
    return f"{machine.passes()[backend_name][0]}." if backend_name in machine.passes() else ""


def summary_of(name: str) -> str:
    """Returns one line on what a pass does, or "" for a less common pass."""
    return _summaries().get(name) or _backend_title(name)


def _summary_of_entry(entry: RegistryEntry) -> str:
    """Returns one line on what an entry does, or "" for a less common one."""
    if entry.class_name:
        return entry.summary or f"From a plugin: {entry.class_name}."
    if entry.scope == "machine":
        return _backend_title(machine.spelling(entry.name))
    return _summaries().get(
        f"require<{entry.name}>" if entry.kind == "analysis" else entry.name, ""
    )


def table_of(registry: Registry) -> pd.DataFrame:
    """Returns the table of `px.passes`: a registry's entries, and the back end's passes."""
    of_back_end = (
        RegistryEntry(name, "machine", "analysis" if is_analysis else "transform")
        for name, (_, is_analysis) in machine.passes().items()
        if not registry.find(name)
    )
    entries = (*registry.entries, *of_back_end)
    rows = (
        (entry.name, entry.scope, entry.kind, entry.parameters, _summary_of_entry(entry))
        for entry in entries
    )
    return frame(rows, dict.fromkeys(("name", "scope", "kind", "parameters", "summary"), str))


def search(table: pd.DataFrame, words: str) -> pd.DataFrame:
    """Returns the rows of `table_of`'s table that have all the words, the best matches first."""
    query = words.strip().lower()
    names = table["name"].str.lower()
    text = names + " " + table["summary"].str.lower()
    matches = pd.Series(True, table.index)
    for word in query.split():
        matches &= text.str.contains(word, regex=False)
    # False sorts first, and an earlier column counts for more.
    order = pd.DataFrame(
        {
            "inexact": names != query,
            "elsewhere": ~names.str.contains(query, regex=False),
            "of the back end": table["scope"] == "machine",
            "obscure": table["summary"] == "",
            "inert": table["kind"] != "transform",
            "name": names,
        }
    )[matches]
    return table.loc[order.sort_values(list(order.columns)).index]
