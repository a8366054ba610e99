"""One round of timing: each variant in a new process, taking turns. Only a worker imports this."""

import contextlib
import ctypes
import math
import os
import random
import statistics
from collections.abc import Callable
from pathlib import Path

from passexplorer.engine.timing.arrays import PlacedArrays
from passexplorer.engine.timing.linking import link_program
from passexplorer.engine.timing.messages import CallEffects, CallFailure, CallTime, RoundOrder
from passexplorer.engine.timing.processes import BatchTimes, CallFailedError, HarnessProcess

# Long enough for the clock, and short enough that most batches are not interrupted.
_BATCH_SECONDS = 0.0004
_MOST_BATCHES = 15
_SECONDS_OF_BATCHES = 0.03
# Cold caches hardly matter to a call that takes this long, so it is made only once in a round.
_SLOW_CALL_SECONDS = 0.1


class _Timer:
    """Times one variant, in batches of calls."""

    def __init__(self, process: HarnessProcess) -> None:
        self.process = process
        self.first_seconds = 0.0
        self._effects: CallEffects | None = None
        self._count = 1
        self._batches: list[BatchTimes] = []

    def start(self, order: RoundOrder) -> None:
        """Make the first call, and find how many calls fill a batch."""
        self.process.set_up(order.layout)
        self.first_seconds = self.process.first_call()
        if order.wants_effects:
            self._effects = self.process.effects()
        if self.first_seconds >= _SLOW_CALL_SECONDS:
            return
        while (seconds := self._trial_seconds()) < _BATCH_SECONDS / 16:
            self._count *= 16
        self._count = math.ceil(self._count * _BATCH_SECONDS / seconds)

    def _trial_seconds(self) -> float:
        return self.process.batch(self._count, is_trial=True).seconds

    def time_batch(self) -> None:
        """Time one more batch, unless the first call was slow enough to stand alone."""
        if self.first_seconds < _SLOW_CALL_SECONDS:
            self._batches.append(self.process.batch(self._count))

    def result(self) -> CallTime:
        """The time of one call in the median batch, without the restoring."""
        if not self._batches:
            return CallTime(self.first_seconds, self._effects)
        seconds, restoring, empty = map(statistics.median, zip(*self._batches, strict=True))
        # A very short call can run alongside the restoring, and so seem to take no time.
        return CallTime(max(seconds - restoring, empty) / self._count, self._effects)


def run_round(order: RoundOrder) -> list[CallTime | CallFailure]:
    """Link, start and time each variant, and return a result for each of `order.calls`."""
    randomness = random.Random(order.seed)
    arrays = PlacedArrays(order.buffers, order.layout)
    timers: dict[int, _Timer] = {}
    results: dict[int, CallTime | CallFailure] = {}

    def take_turns(action: Callable[[_Timer], None]) -> None:
        """Do something with each variant that has not failed, in a random order."""
        for number in randomness.sample(list(timers), len(timers)):
            try:
                action(timers[number])
            except CallFailedError as error:
                results[number] = error.failure
                timers.pop(number).process.close()

    with contextlib.ExitStack() as stack:
        for number in randomness.sample(range(len(order.calls)), len(order.calls)):
            call, program = order.calls[number], Path(os.environ["TMPDIR"], f"{number:05}")
            link_program(order.compiler, order.harness, call.code, order.layout, program)
            process = HarnessProcess(program, call, arrays, order.seconds_per_call)
            timers[number] = _Timer(stack.enter_context(contextlib.closing(process)))
        if not any(call.code.starts_threads for call in order.calls):
            # Cores differ, in their design or in what else they are doing.
            core = ctypes.CDLL(None).sched_getcpu()
            take_turns(lambda timer: timer.process.keep_to(core))
        take_turns(lambda timer: timer.start(order))
        quick_seconds = [
            timer.first_seconds
            for timer in timers.values()
            if timer.first_seconds < _SLOW_CALL_SECONDS
        ]
        batches = math.ceil(_SECONDS_OF_BATCHES / max([*quick_seconds, _BATCH_SECONDS]))
        for _ in range(min(batches, _MOST_BATCHES)):
            take_turns(_Timer.time_batch)
    results.update((number, timer.result()) for number, timer in timers.items())
    return [results[number] for number in range(len(order.calls))]
