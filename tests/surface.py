"""Describes the public surface of the installed package, as plain data.

Run it on a release to make a file for tests/released/: `python tests/surface.py > FILE.json`.
"""

import dataclasses
import inspect
import json

import ipywidgets

import passexplorer as px
from passexplorer import course

# Users get these from the product, and never call their constructors.
_GIVEN = {
    *("Comparison", "Diff", "Graph", "Program", "Snapshot", "Solution", "Step", "Trace"),
    *("ir.Argument", "ir.Block", "ir.Function", "ir.Global", "ir.Instruction", "ir.Location"),
    *("ir.Loop", "ir.Module", "ir.Value"),
}
_PROTOCOLS = {"__len__", "__getitem__", "__iter__", "__index__", "__bool__", "_repr_html_"}


def _parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [
        "*" * (p.kind == p.KEYWORD_ONLY) + p.name + f"={p.default!r}" * (p.default is not p.empty)
        for p in listed
        if p.name != "self" and not p.name.startswith("_")
    ]


def _samples():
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
    kind = type(sample)
    if isinstance(sample, ipywidgets.Widget):
        own = set(sample.trait_names()) - set(ipywidgets.VBox.class_trait_names())
    else:
        own = set(dir(sample)) - set(dir(Exception))
    return {
        name: _parameters(each) if inspect.isfunction(each := getattr(kind, name, None)) else None
        for name in sorted(own)
        if not name.startswith("_") or name in _PROTOCOLS
    }


def _tables(samples):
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


def surface():
    """Parameters are in order, and * marks one that must be named."""
    samples = _samples()
    things = {name: getattr(px, name) for name in sorted(px.__all__)}
    things |= {f"ir.{name}": getattr(px.ir, name) for name in sorted(px.ir.__all__)}
    things |= {name: getattr(course, name) for name in course.__all__}
    is_error = {n: inspect.isclass(t) and issubclass(t, Exception) for n, t in things.items()}
    return {
        "names": list(things),
        "calls": {
            name: _parameters(thing.__init__ if inspect.isclass(thing) else thing)
            for name, thing in things.items()
            if callable(thing) and name not in _GIVEN and (name == "RunError" or not is_error[name])
        },
        "errors": [n for n, thing in things.items() if is_error[n] and issubclass(thing, px.Error)],
        "values": [name for name, thing in things.items() if dataclasses.is_dataclass(thing)],
        "members": {name: _members(sample) for name, sample in samples.items()},
        "columns": {
            name: [f"index: {table.index.name}", *(f"{c}: {t}" for c, t in table.dtypes.items())]
            for name, table in _tables(samples).items()
        },
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=1))
