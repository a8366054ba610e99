"""The picker's list: a pipeline, and the passes in it that are switched off for now."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from passexplorer.errors import PipelineError
from passexplorer.pipeline import syntax, tool_lines
from passexplorer.support.subsequence import common

TextOrPasses = str | tuple[str, ...]


class ListedPass(NamedTuple):
    """A line of the picker's list: a pass, or an adaptor with all that it holds."""

    text: str
    is_on: bool = True


def _top_level_passes(pipeline: TextOrPasses) -> Sequence[str]:
    """A pipeline as a list of its top-level passes. A tool's line or bad text stays whole."""
    if not isinstance(pipeline, str):
        return pipeline
    try:
        if tool_lines.is_line(pipeline):
            return [pipeline]
        return [str(element) for element in syntax.parse(pipeline)]
    except PipelineError:
        # It stays as typed, and the run says what is wrong with it.
        return [pipeline]


def _texts_that_are_on(items: Sequence[ListedPass]) -> tuple[str, ...]:
    return tuple(item.text for item in items if item.is_on)


@dataclass(frozen=True)
class PassList:
    """The lines of the picker's list, and the pipeline of those that are switched on."""

    # Text or a list, whichever it was given as.
    pipeline: TextOrPasses = ""
    items: tuple[ListedPass, ...] = ()

    @property
    def text(self) -> str:
        """The pipeline as one line of text."""
        return self.pipeline if isinstance(self.pipeline, str) else ",".join(self.pipeline)

    def with_pipeline(self, pipeline: TextOrPasses) -> "PassList":
        """The list for another pipeline. A pass that is off stays behind the one it followed."""
        if pipeline == self.pipeline:
            return self
        texts = _top_level_passes(pipeline)
        old_indices = [index for index, item in enumerate(self.items) if item.is_on]
        matches = common(_texts_that_are_on(self.items), texts)
        new_index_of = {old_indices[old]: new for old, new in matches}
        added = [text for index, text in enumerate(texts) if index not in new_index_of.values()]
        # Each item has a position to sort by. One that is off goes between two that are on.
        placed = [(float(index), ListedPass(text)) for index, text in enumerate(texts)]
        last_kept = -1
        for index, item in enumerate(self.items):
            if item.is_on:
                last_kept = new_index_of.get(index, last_kept)
            elif item.text in added:
                # Typing it is another way to switch it on.
                added.remove(item.text)
            else:
                placed.append((last_kept + 0.5, item))
        placed.sort(key=lambda position_and_item: position_and_item[0])
        return PassList(pipeline, tuple(item for _, item in placed))

    def with_items(self, items: Sequence[ListedPass]) -> "PassList":
        """The list with other lines. If the same passes are on, the pipeline keeps its spelling."""
        texts = _texts_that_are_on(items)
        if texts == _texts_that_are_on(self.items):
            return PassList(self.pipeline, tuple(items))
        return PassList(",".join(texts) if isinstance(self.pipeline, str) else texts, tuple(items))
