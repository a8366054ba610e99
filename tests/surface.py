"""Describes the names, arguments and columns that the installed package offers, as plain data.

Run it on a release to pin those that its manual shows:
`python tests/surface.py > tests/released/VERSION.json`.
"""

import dataclasses
import inspect
import json
import re
from pathlib import Path

import ipywidgets

import passexplorer as px
from passexplorer import course

_ROOT = Path(__file__).parents[1]
# Users get these from the product, and never call their constructors.
_RETURNED_CLASSES = {
    *("Comparison", "Diff", "Graph", "Program", "Snapshot", "Solution", "Step", "Trace"),
    "Verdict",
    *("ir.Argument", "ir.Block", "ir.Function", "ir.Global", "ir.Instruction", "ir.Location"),
    *("ir.Loop", "ir.Module", "ir.Value"),
}
# The manual shows these by their use, as in `trace[5]`.
_PROTOCOLS = {"__len__", "__getitem__", "__iter__", "__index__", "__bool__", "_repr_html_"}


def _parameters(function):
    """Returns a function's public parameters in order, as in "*name=1". A * marks a keyword."""
    described = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.name == "self" or parameter.name.startswith("_"):
            continue
        star = "*" if parameter.kind == parameter.KEYWORD_ONLY else ""
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        described.append(f"{star}{parameter.name}{default}")
    return described


def _samples():
    """Returns an instance of each public class, by the name of the class."""
    program = px.example("licm")
    trace = px.run(program, "mem2reg,loop-rotate,licm", codegen=True)
    function = trace.final.function("hoist")
    return {
        "ir.Argument": function.arguments[0],
        "ir.Block": function.blocks[0],
        "ir.Builder": px.ir.Builder(function.blocks[0]),
        "ir.Constant": px.ir.Constant("i32", 5),
        "ir.Function": function,
        "ir.Instruction": function.instructions[0],
        "ir.Location": px.ir.Location("f.c", 1, 1, "f", None),
        "ir.Loop": function.loops[0],
        "ir.Module": function.module,
        "Codegen": px.Codegen(),
        "Comparison": px.compare(trace, px.run(program, "mem2reg")),
        "Diff": trace[0].diff(),
        "Explorer": px.Explorer(program, "mem2reg"),
        "Graph": trace.final.cfg("hoist"),
        "Knobs": px.Knobs(),
        "Limits": px.Limits(),
        "Picker": px.Picker(),
        "Program": program,
        "RunError": px.RunError("It failed."),
        "Snapshot": trace.final,
        "Solution": px.dataflow(
            trace.final.function("hoist"), lambda _, value: value, max, initial=0, boundary=1
        ),
        "Step": trace[0],
        "Target": px.Target(),
        "Trace": trace,
        "Tuning": px.Tuning(),
        "Viewer": px.Viewer(trace),
    }


def _members(sample):
    """Returns an object's public members: each method with its parameters, the rest with None."""
    if isinstance(sample, ipywidgets.Widget):
        names = set(sample.trait_names()) - set(ipywidgets.VBox.class_trait_names())
    else:
        names = set(dir(sample)) - set(dir(Exception))
    members = {}
    for name in sorted(names):
        if name in _PROTOCOLS or not name.startswith("_"):
            member = getattr(type(sample), name, None)
            members[name] = _parameters(member) if inspect.isfunction(member) else None
    return members


def _tables(samples):
    """Returns one of each public table, by the name of what gives it."""
    trace, program = samples["Trace"], samples["Program"]
    final, machine = trace.final, trace[-1].after
    selected = next(step for step in trace if step.name == "x86-isel").after
    swept = {"tuning": {"inliner_threshold": [0]}, "flags": [""], "targets": [None]}
    return {
        "Comparison.steps": samples["Comparison"].steps,
        "Diff.cfg.edges": samples["Diff"].cfg().edges,
        "Diff.cfg.nodes": samples["Diff"].cfg().nodes,
        "Graph.edges": samples["Graph"].edges,
        "Graph.nodes": samples["Graph"].nodes,
        "Snapshot.blame": final.blame("hoist"),
        "Snapshot.facts": final.facts("hoist"),
        "Snapshot.frequencies": final.frequencies("hoist"),
        "Snapshot.frontiers": final.frontiers("hoist"),
        "Snapshot.live_intervals": selected.live_intervals("hoist"),
        "Snapshot.loops": final.loops("hoist"),
        "Snapshot.opcodes": final.opcodes("hoist"),
        "Snapshot.spills": machine.spills("hoist"),
        "Solution.iterations": samples["Solution"].iterations,
        "Solution.table": samples["Solution"].table,
        "Step.edits": trace[0].edits,
        "Step.remarks": trace[0].remarks,
        "Trace.cycles": trace.cycles("hoist"),
        "Trace.find": trace.find("%mul"),
        "Trace.evaluate": px.run(px.example("sccp"), "mem2reg").evaluate("f", 1),
        "Trace.history": trace.history("hoist", "%mul"),
        "Trace.remarks": trace.remarks,
        "Trace.steps": trace.steps,
        "Trace.timings": trace.timings,
        "options": px.options(),
        "passes": px.passes(),
        "suggest": px.suggest(px.run(px.from_source("define void @f() { ret void }"), []).final),
        "unblock": px.unblock(px.run(program)),
        "sweep": px.sweep(program, "mem2reg", code_size=True, **swept),
    }


def _columns(table):
    """Returns the name of a table's index, and then each column's name and type."""
    columns = [f"{name}: {dtype}" for name, dtype in table.dtypes.items()]
    return [f"index: {table.index.name}", *columns]


def surface():
    """Returns every public name, call, error, dataclass, member and column of the package."""
    samples = _samples()
    exported = {name: getattr(px, name) for name in sorted(px.__all__)}
    exported |= {f"ir.{name}": getattr(px.ir, name) for name in sorted(px.ir.__all__)}
    exported |= {name: getattr(course, name) for name in course.__all__}
    classes = {name: value for name, value in exported.items() if inspect.isclass(value)}
    errors = [name for name, value in classes.items() if issubclass(value, px.Error)]
    never_called = _RETURNED_CLASSES | (set(errors) - {"RunError"})
    return {
        "names": list(exported),
        "calls": {
            name: _parameters(value.__init__ if name in classes else value)
            for name, value in exported.items()
            if callable(value) and name not in never_called
        },
        "errors": errors,
        "values": [name for name, value in exported.items() if dataclasses.is_dataclass(value)],
        "members": {name: _members(sample) for name, sample in samples.items()},
        "columns": {name: _columns(table) for name, table in _tables(samples).items()},
    }


def _words_in_manual():
    """Returns every word that the users' pages write as code."""
    words = set()
    # The pages that lie directly in docs/ are for developers.
    for page in [_ROOT / "README.md", *_ROOT.glob("docs/*/*.md")]:
        for code in re.findall(r"(?ms)^```.*?^```|`[^`\n]+`", page.read_text()):
            words.update(re.findall(r"\w+", code))
    return words


def documented_part(described):
    """Returns a result of `surface` without the names and members that the manual does not show."""
    # The manual names the returned classes in its prose, as in "a Trace".
    words = _words_in_manual() | _PROTOCOLS | _RETURNED_CLASSES

    def is_shown(name):
        return name.rpartition(".")[2] in words

    def shown_items(by_name):
        return {name: value for name, value in by_name.items() if is_shown(name)}

    members = described["members"]
    return {
        "names": list(filter(is_shown, described["names"])),
        "calls": shown_items(described["calls"]),
        "errors": list(filter(is_shown, described["errors"])),
        "values": list(filter(is_shown, described["values"])),
        "members": {owner: shown_items(members[owner]) for owner in members},
        "columns": shown_items(described["columns"]),
    }


if __name__ == "__main__":
    print(json.dumps(documented_part(surface()), indent=1))
