"""The picker's list: a pipeline, and the passes in it that are switched off for now."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.errors import PipelineError
from passexplorer.pipeline import syntax, tool_lines
from passexplorer.support.subsequence import common

Pipeline = str | tuple[str, ...]


class Item(NamedTuple):
    """A pass, or an adaptor with all that it holds."""

    text: str
    is_on: bool = True


def _texts_of(pipeline: Pipeline) -> Sequence[str]:
    if not isinstance(pipeline, str):
        return pipeline
    try:
        return [pipeline] if tool_lines.is_line(pipeline) else [*map(str, syntax.parse(pipeline))]
    except PipelineError:
        # It stays as typed, and the run says what is wrong with it.
        return [pipeline]


@dataclass(frozen=True)
class PassList:
    """`pipeline` is text or a list, whichever it was given as, and has the items that are on."""

    pipeline: Pipeline = ""
    items: tuple[Item, ...] = ()

    @property
    def text(self) -> str:
        """The pipeline, for a line of text."""
        return self.pipeline if isinstance(self.pipeline, str) else ",".join(self.pipeline)

    def following(self, pipeline: Pipeline) -> "PassList":
        """For another pipeline. A pass that is off stays behind the one that it followed."""
        if pipeline == self.pipeline:
            return self
        texts = _texts_of(pipeline)
        on = [at for at, item in enumerate(self.items) if item.is_on]
        kept = {on[i]: j for i, j in common([self.items[at].text for at in on], texts)}
        added = [text for j, text in enumerate(texts) if j not in kept.values()]
        placed = [(float(at), Item(text)) for at, text in enumerate(texts)]
        last = -1
        for at, item in enumerate(self.items):
            last = kept.get(at, last)
            if not item.is_on and item.text in added:
                # Typing it is another way to switch it on.
                added.remove(item.text)
            elif not item.is_on:
                placed.append((last + 0.5, item))
        return PassList(pipeline, tuple(item for _, item in sorted(placed, key=lambda p: p[0])))

    def with_items(self, items: Sequence[Item]) -> "PassList":
        """For another list."""
        on = tuple(item.text for item in items if item.is_on)
        if on == tuple(item.text for item in self.items if item.is_on):
            return PassList(self.pipeline, tuple(items))
        return PassList(",".join(on) if isinstance(self.pipeline, str) else on, tuple(items))
