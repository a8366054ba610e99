"""The intervals of px.benchmark and the rule that ends its rounds, on seeded samples."""

import itertools

import numpy as np
import pytest

from passexplorer.benchmarking.agreement import Behaviour, Checker
from passexplorer.benchmarking.intervals import Ratio, ratio_of, students_t
from passexplorer.benchmarking.rounds import FEWEST_ROUNDS, Sample, Variants, Workload, measure
from passexplorer.benchmarking.table import table_of
from passexplorer.errors import RunError

NOISES = {
    "quiet": lambda chance: chance.normal(0, 0.01),
    "busy": lambda chance: chance.normal(0, 0.1),
    "interrupted": lambda chance: chance.normal(0, 0.01) + (chance.random() < 0.1) * 0.7,
    "two speeds": lambda chance: chance.normal(0, 0.005) + (chance.random() < 0.4) * 0.2,
}


class Simulation(Workload):
    """Variants with known times, on a machine whose speed drifts from round to round."""

    title = "simulation"

    def __init__(self, seconds, noise, seed):
        self.seconds, self.noise, self.chance = seconds, NOISES[noise], np.random.default_rng(seed)

    def run_round(self, number, names, *, wants_behaviour):
        drift = self.chance.uniform(1, 2)
        return {
            name: Sample(self.seconds[name] * drift * np.exp(self.noise(self.chance)), None)
            for name in names
        }


def simulated(seconds, noise, seed, rounds=32):
    variants = Variants(list(seconds), keeps_going=False)
    clock = itertools.count().__next__
    return measure(Simulation(seconds, noise, seed), variants, None, rounds, clock)


@pytest.mark.parametrize(
    ("degrees", "coverage", "t"),
    [(1, 0.95, 12.706), (5, 0.99, 4.032), (11, 0.999, 4.437), (120, 0.95, 1.980)],
)
def test_students_t_is_that_of_the_tables(degrees, coverage, t):
    assert students_t(degrees, coverage) == pytest.approx(t, abs=0.001)


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("count", "rounds"), [(2, 1), (2, 32), (6, 16)])
def test_identical_variants_are_seldom_called_different(noise, count, rounds):
    names = "abcdef"[:count]
    results = (simulated(dict.fromkeys(names, 1e-6), noise, seed, rounds) for seed in range(150))
    mistakes = [any(r.verdict_on(name) != "no difference" for name in names[1:]) for r in results]
    assert sum(mistakes) <= 6


def test_five_percent_is_found_on_a_quiet_machine_and_in_few_rounds():
    for seed in range(50):
        result = simulated({"a": 1.0, "b": 1.05, "c": 0.5}, "quiet", seed)
        assert result.verdict_on("b") in ("4% slower", "5% slower", "6% slower")
        assert result.verdict_on("c") == "2.0 times faster"
        assert result.rounds < 32
        assert result.notes == []


def test_a_wide_interval_says_what_it_could_hide():
    result = simulated({"a": 1.0, "b": 1.0}, "busy", 0, rounds=1)
    assert result.rounds == FEWEST_ROUNDS
    assert "in 6 rounds that a difference of" in result.notes[0]


def test_more_comparisons_widen_each_interval():
    times, baseline = [1.0, 1.2, 0.9, 1.1, 1.0, 1.05], [1.0] * 6
    alone, among_ten = ratio_of(times, baseline, 1), ratio_of(times, baseline, 10)
    assert among_ten.low < alone.low < alone.ratio == among_ten.ratio < alone.high < among_ten.high
    assert Ratio(0.8, 0.7, 0.9).verdict == "20% faster"
    assert Ratio(0.8, 0.6, 1.0).verdict == "no difference"


def test_the_table_and_its_plots_show_names_as_text():
    table = table_of(simulated({"<b>$a$": 2e-9, "$\\b$": 8e-9}, "quiet", 0))
    assert list(table.columns) == ["seconds", "ratio", "low", "high", "verdict"]
    assert list(table["verdict"]) == ["baseline", "4.0 times slower"]
    assert table["seconds"].iloc[1] == table["seconds"].iloc[0] * table["ratio"].iloc[1]
    assert "&lt;b&gt;$a$" in table._repr_html_()
    axes = table.plot()
    axes.figure.canvas.draw()
    assert [label.get_text() for label in axes.get_yticklabels()] == list(table.index)
    _, _, (bar,) = axes.containers[1]
    assert bar.get_segments()[0][:, 0] == pytest.approx(table.iloc[1][["low", "high"]].tolist())


def checked(runs, baseline_runs, tolerance=None, allows_rounding=False):
    """The notes of a check of two runs of one observation against the baseline's two."""
    checker = Checker(tolerance, allows_rounding=allows_rounding)
    new, old = ([Behaviour({"it": run}) for run in pair] for pair in (runs, baseline_runs))
    checker.check("new", new, "old", old)
    return " ".join(checker.notes)


def test_floats_agree_within_rounding_only_where_that_is_allowed():
    old, new = np.array([np.nan, 0.0, 1], "f4"), np.array([-np.nan, -0.0, 1.00001], "f4")
    assert "by up to 1e-05" in checked([new] * 2, [old] * 2, allows_rounding=True)
    with pytest.raises(RunError, match=r"it at \[2\] is 1.00001, .* tolerance=0.0001"):
        checked([new] * 2, [old] * 2)
    assert checked([new] * 2, [old] * 2, tolerance=1e-4)
    with pytest.raises(RunError, match=r"is 1.0, and with old it is nan. -ffast-math assumes"):
        checked([np.float64(1)] * 2, [np.float64("nan")] * 2, tolerance=0.5)


def test_what_varies_by_itself_is_left_out_and_the_rest_is_compared():
    old = [b"took 12 ms\nsum 7\n", b"took 13 ms\nsum 7\n"]
    assert "changes from run to run" in checked([b"took 5 ms\nsum 7\n"] * 2, old)
    with pytest.raises(RunError, match="it on line 2 is 'sum 8', and with old it is 'sum 7'"):
        checked([b"took 5 ms\nsum 8\n"] * 2, old, allows_rounding=True)
    one_line = [b"sum 7 in 0.12 s", b"sum 7 in 10.1 s"]
    assert "changes from run to run" in checked([b"sum 7 in  0.05 s"] * 2, one_line)
    with pytest.raises(RunError, match=r"is 'sum 8 in \* s', and with old it is 'sum 7 in \* s'"):
        checked([b"sum 8 in 0.05 s"] * 2, one_line)
    with pytest.raises(RunError, match="line 3 is missing"):
        checked([b"took 5 ms\nsum 7"] * 2, old)


def test_a_structs_padding_is_not_compared():
    old = np.zeros(2, np.dtype([("tag", "i1"), ("value", "f8")], align=True))
    new = np.zeros_like(old)
    new.view("u1")[3] = 99
    assert checked([new] * 2, [old] * 2) == ""
    new["tag"][1] = 1
    with pytest.raises(RunError, match=r"it at \[1\].tag is 1"):
        checked([new] * 2, [old] * 2)
