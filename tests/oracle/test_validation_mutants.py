"""Real steps whose results have been damaged: none is proved that the JIT can tell apart."""

import functools
import random
import re
from collections import Counter

import numpy as np
import pytest
from matrix import in_matrix

import passexplorer as px

# None of these is undefined for n up to the arrays' length.
_SOURCES = [
    """unsigned f(unsigned *a, unsigned *b, int n, unsigned k) {
      unsigned s = 0;
      for (int i = 0; i < n; i++) { s += a[i] > k ? a[i] - k : k << 1; b[i] = s - i; }
      return s; }""",
    """unsigned f(unsigned *a, unsigned *b, int n, unsigned k) {
      for (int i = 0; i < n; i++) {
        for (int j = 0; j < i && j < 3; j++) b[i] += a[j] - k;
        if (a[i] < k) { b[0] = i; break; } }
      return b[0] + k; }""",
    """unsigned f(unsigned *a, unsigned *b, int n, unsigned k) {
      unsigned low = k, i = 0;
      while (i < n) { switch (a[i] & 3) { case 0: low -= a[i]; break; case 1: b[i] = low; break;
        default: if (low > a[i]) low = a[i] >> 1; } i++; }
      *a = low + 7; return low - i; }""",
]
_LENGTH = 64
_OPERAND = r"[-%\w.]+"


def _late_mistake(match):
    """Returns an addition whose result is off by one only where its first operand is 40."""
    name, flags, kind, left, right = match.groups()
    return (
        f"%right = add{flags} {kind} {left}, {right}\n  %late = icmp eq {kind} {left}, 40\n"
        f"  %error = zext i1 %late to {kind}\n  {name} = add {kind} %right, %error"
    )


_MUTATIONS = {
    "a flag added": (r"= (add|sub|shl) (?=i)", r"= \1 nuw nsw "),
    "operands swapped": (
        rf"= (sub|shl|lshr|icmp [us]\w+) (i\d+) ({_OPERAND}), ({_OPERAND})",
        r"= \1 \2 \4, \3",
    ),
    "a predicate changed": (r"icmp ([us][lg])t ", r"icmp \1e "),
    "a store dropped": (r"  store .*\n", ""),
    "a late mistake": (r"(%[\w.]+) = add((?: n[us]w)*) (i\d+) (%[\w.]+), (1)\b", _late_mistake),
}


@functools.cache
def _changed_steps(source):
    program = px.from_source(source, "c", args=["-g0", "-fno-strict-aliasing"])
    trace = px.run(px.from_source(program.ir), "default<O1>")
    return [step for step in trace if step.changed and step.scope in ("function", "loop")]


def _mutant(generator, kind, sources=_SOURCES):
    """Returns a real step, and the module after it with one mistake of some kind."""
    pattern, replacement = _MUTATIONS[kind]
    while True:
        step = generator.choice(_changed_steps(generator.choice(sources)))
        text = step.after.module
        if matches := list(re.finditer(pattern, text)):
            match = generator.choice(matches)
            damaged = replacement(match) if callable(replacement) else match.expand(replacement)
            return step, px.from_source(text[: match.start()] + damaged + text[match.end() :])


def _behaviour(snapshot):
    """Returns what the compiled function gives and leaves, on seeded inputs."""
    generator = np.random.default_rng(0)
    outcomes = []
    for count, top in [(0, 9), (1, 9), (5, 9), (_LENGTH, 9), (7, 2**32), (_LENGTH, 2**32)]:
        for k in (0, 4, int(generator.integers(top))):
            a, b = generator.integers(top, size=(2, _LENGTH), dtype=np.uint32)
            try:
                result = snapshot.call("f", a, b, count, k, limits=px.Limits(seconds=20))
            except px.RunError:
                return None
            outcomes.append((result, a.tolist(), b.tolist()))
    return outcomes


def verdicts_on_mutants(kind, count, seed=0):
    """Returns how many mutants had each result. Each that is proved is also compiled and run."""
    generator = random.Random(f"{kind} {seed}")
    results = Counter()
    for _ in range(count):
        step, mutant = _mutant(generator, kind)
        verdict = px.validate(step.before, mutant, "f", seconds=30)
        results[verdict.result] += 1
        if verdict.result == "proved":
            # The optimiser acts on a flag, which running alone would not show.
            for snapshot in (px.run(mutant, []).final, px.run(mutant, "default<O2>").final):
                assert _behaviour(snapshot) == _behaviour(step.before), verdict.pair
    return results


@pytest.mark.parametrize(
    ("kind", "count"),
    [("a flag added", 2), ("a late mistake", 2), *(in_matrix(kind, 20) for kind in _MUTATIONS)],
)
def test_no_mutant_is_proved_that_runs_differently(kind, count):
    assert verdicts_on_mutants(kind, count)["wrong"] > 0


def test_running_does_tell_a_late_mistake():
    step, mutant = _mutant(random.Random(0), "a late mistake", _SOURCES[:1])
    assert _behaviour(px.run(mutant, []).final) != _behaviour(step.before)
