"""A line of progress that appears only if the work is slow, and goes when it ends."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

_QUIET_SECONDS = 2


@contextlib.contextmanager
def progress(doing: str = "Running passes", unit: str = "step") -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the step that has been reached."""
    start = time.monotonic()
    bars: list[Any] = []

    def watch(step: int) -> None:
        if not bars and time.monotonic() - start > _QUIET_SECONDS:
            from tqdm.auto import tqdm

            line = f"{doing}: {unit} {{n:,}}, {{elapsed}}"
            bars.append(tqdm(bar_format=line, initial=step, leave=False, miniters=0))
        for bar in bars:
            bar.update(step - bar.n)

    try:
        yield watch
    finally:
        for bar in bars:
            bar.close()
