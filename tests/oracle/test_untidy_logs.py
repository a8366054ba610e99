"""Logs as people send them: decorated, joined, cut off, or no logs at all."""

import functools
import gc
import gzip
import itertools
import random
import re
import tracemalloc

import pytest
from logged import AFTER, BEFORE, CHANGED, MODULE_SCOPE, data_of, for_clang, printed, read, story_of
from oracles import CASES
from using import use

import passexplorer as px
from passexplorer.runners.log import stream
from passexplorer.runners.log.reading import is_log


@functools.cache
def log_of(*options, source=CASES / "logged.c"):
    return printed("clang-14", "-O1", "-S", "-o", "-", source, *for_clang(*options))[1]


@functools.cache
def warning():
    given = "int f(int x) {\n  int y;\n  return x;\n}\n"
    return printed("clang-14", "-Wall", "-fsyntax-only", "-xc", "-", given=given)[1]


def prefixed(make):
    def decorate(log):
        return "".join(
            f"{make(n)}{line}".rstrip(" ") + "\n" for n, line in enumerate(log.splitlines())
        )

    return decorate


_DECORATIONS = {
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "colours": lambda log: re.sub(r"(?m)^(.+)$", "\x1b[1;32m\\1\x1b[0m", log),
    "padded": lambda log: re.sub(r"(?m)^.*\n", lambda line: f"{line[0][:-1]:80}\n", log),
    "from a web page": lambda log: log.replace("  ", "\xa0 "),
    "msbuild": prefixed(lambda _: "1> "),
    "cargo": prefixed(lambda _: "[my-crate 0.1.0] "),
    "timestamps": prefixed(lambda n: f"2025-01-31T10:{n // 600 % 60:02}:{n % 60:02}.{n}Z "),
    "warnings between": lambda log: re.sub(r"(?m)^(?=(# )?\*\*\* IR)", warning(), log),
    "warnings inside": lambda log: re.sub(r"(?m)^(?=  (ret|%\d+ = phi) )", warning(), log),
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return story_of(read(log_of(AFTER), tmp_path_factory.mktemp("plain")))


@pytest.mark.parametrize("name", _DECORATIONS)
def test_decoration_changes_nothing(name, plain, tmp_path):
    trace = read(_DECORATIONS[name](log_of(AFTER)), tmp_path)
    assert story_of(trace) == plain
    assert is_log(tmp_path / "run.log")
    assert data_of(trace).is_complete
    assert (b"unused variable" in data_of(trace).output) == name.startswith("warnings")


def test_utf_16(plain, tmp_path):
    assert story_of(read(log_of(AFTER), tmp_path, "utf-16")) == plain


@pytest.mark.parametrize("second", ["logged.c", "kernel.c"])
def test_several_compilations(second, plain, tmp_path):
    other = log_of(AFTER, source=CASES / second)
    alone = story_of(read(other, tmp_path))
    trace = read(log_of(AFTER) + other, tmp_path)
    assert [step[:3] for step in story_of(trace)] == [step[:3] for step in plain + alone]
    assert "has 2 compilations" in " ".join(trace.hints)


@pytest.mark.parametrize("options", [(AFTER,), (CHANGED, MODULE_SCOPE)], ids=" ".join)
def test_half_a_dump_is_never_a_change(options, tmp_path):
    log = log_of(*options)
    whole = story_of(read(log, tmp_path))
    banners = [match.start() for match in re.finditer(r"(?m)^(# )?\*\*\* IR", log)]
    spans = [(a, b) for a, b in itertools.pairwise(banners[1:]) if b - a > 400]
    chance = random.Random(1)
    for start, end in chance.sample(spans, 20):
        cut = chance.randrange(start + 5, end - 60)
        trace = read(log[: chance.choice([cut, log.index("\n", cut) + 1])], tmp_path)
        assert not data_of(trace).is_complete, (start, cut)
        assert story_of(trace)[-3:] == whole[: len(trace)][-3:]


@pytest.mark.parametrize("options", [(BEFORE, AFTER), (BEFORE,), (AFTER,)], ids=" ".join)
def test_a_crash(options, tmp_path):
    passes = "-passes=no-op-module,function(place-safepoints)"
    source = CASES / "segv-place-safepoints.ll"
    # Without this option, it runs a pass of its own first.
    words = ("-disable-output", "-spp-no-backedge", passes, source)
    log = printed("opt", *words, *options, code=1)[1]
    data = data_of(read(log, tmp_path))
    assert not data.is_complete
    assert "Stack dump" in data.failure
    assert data.failing_step.name == "place-safepoints"
    assert [data.step(n).name for n in range(len(data.steps))][:1] == ["no-op-module"]


@pytest.mark.parametrize("form", ["diff", "cdiff", "diff-quiet"])
def test_differences_are_refused(form, tmp_path):
    words = ("-passes=sroa", "-disable-output", f"{CHANGED}={form}")
    log = printed("opt", *words, given=px.example("ssa").ir)[1]
    with pytest.raises(px.InputError, match="plain -print-changed"):
        read(log, tmp_path)


def test_a_message_that_begins_with_a_dash_is_no_difference(tmp_path):
    dump = "*** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n"
    trace = read(f"{dump}-bash: warning: cannot change locale\n{dump}", tmp_path)
    assert (len(trace), list(trace.final.functions)) == (2, ["f"])


def test_what_is_no_log_is_refused(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "packed").write_bytes(gzip.compress(log_of(AFTER).encode()))
    (tmp_path / "noise").write_bytes(random.Random(1).randbytes(10**5))
    (tmp_path / "f.c").write_text('char *s = "*** IR Dump After X on f ***";\n')
    with (tmp_path / "huge").open("w") as file:
        file.truncate(stream.MOST_BYTES + 1)
    messages = {"packed": "is compressed", "huge": "limit of 16 GB", "gone": "cannot be read"}
    for name in ("empty", "noise", "f.c", *messages):
        assert not is_log(tmp_path / name)
        with pytest.raises(px.InputError, match=messages.get(name, "-print-after-all")):
            px.read_log(tmp_path / name)
    for wrong in (tmp_path, log_of(AFTER), 3):
        with pytest.raises(px.InputError):
            px.read_log(wrong)


def test_a_long_log_takes_a_fraction_of_its_size(tmp_path):
    module = px.example("calls").ir
    log = printed("opt", "-passes=no-op-module", "-disable-output", AFTER, given=module)[1]
    read(log, tmp_path)
    (tmp_path / "long.log").write_text(log * 4000)
    tracemalloc.start()
    try:
        assert len(px.read_log(tmp_path / "long.log")) == 4000
        assert tracemalloc.get_traced_memory()[1] < len(log) * 4000 / 5
    finally:
        tracemalloc.stop()


def test_reading_leaves_the_garbage_collector_as_it_was(tmp_path):
    dump = "*** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n"
    usual, path = gc.get_threshold(), tmp_path / "f.log"
    path.write_text(dump)
    assert (len(px.read_log(path)), gc.get_threshold()) == (1, usual)
    path.write_text(dump.partition("\n")[0] + "\n entry:\n-  unreachable\n+  ret void\n")
    with pytest.raises(px.InputError, match="differences"):
        px.read_log(path)
    assert gc.get_threshold() == usual


def _mangled(log, seed):
    """With some lines lost, doubled, swapped, cut, or given a character that has a meaning."""
    chance, lines = random.Random(seed), log.split("\n")
    for _ in range(len(lines) // chance.choice((5, 40, 400, 1000))):
        at, other = chance.randrange(len(lines)), chance.choice(lines)
        line, cut = lines[at], chance.randint(0, len(lines[at]))
        odd = chance.choice([*'%!#"\0:@é( ', "%0", "!99999999999", "#007", "\n", "label %", "bb."])
        forms = [], [line, line], [other], [line[:cut]], [line[:cut] + odd + line[cut:]]
        lines[at : at + 1] = chance.choice(forms)
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("seeds", "output"),
    [
        (range(3), "-emit-llvm"),
        pytest.param(range(3, 60), "-emit-llvm", marks=pytest.mark.matrix),
        pytest.param(range(20), "-S", marks=pytest.mark.matrix),
    ],
)
@pytest.mark.parametrize("options", [(AFTER,), (BEFORE,), (CHANGED, MODULE_SCOPE)])
def test_a_mangled_log_is_refused_or_can_be_used(options, seeds, output, tmp_path):
    """Dumps are matched by native code in the kernel, where a crash would lose everything."""
    words = ("-O1", "-g", "-S", output, "-o", "-", CASES / "size-and-sum.c")
    log = printed("clang-14", *words, *for_clang(*options))[1]
    opened = 0
    for seed in seeds:
        try:
            trace = read(_mangled(log, seed), tmp_path)
        except px.InputError:
            continue
        opened += 1
        use(trace, tmp_path)
        trace.save(tmp_path / "mangled.pxtrace")
        assert px.read_trace(tmp_path / "mangled.pxtrace").steps.equals(trace.steps), seed
        if opened % 20 == 1:
            trace.to_html(tmp_path / "mangled.html", functions=trace.final.functions[:1])
    assert opened >= len(seeds) / 3
