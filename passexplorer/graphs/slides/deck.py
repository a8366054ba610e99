"""Turns the forms of a CFG or a DAG into slides, without ever shrinking the type.

If the whole series fits with its instructions inside the blocks, each topic is one such slide.
Otherwise the graph has only names, and a listing beside it goes on for as many slides as it takes.
Where the names are too wide, the graph has numbers such as B7, which the listing explains. Where
even that is too large, the first slide has the graph's outline, and each later one has the part of
the graph that is around its listing.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from passexplorer.graphs.curves import Rectangle
from passexplorer.graphs.parts import Node
from passexplorer.graphs.slides import listing, page
from passexplorer.graphs.slides.diagram import Diagram, SlideGraph
from passexplorer.graphs.slides.listing import ListingSection
from passexplorer.graphs.slides.neighbourhood import MOST_BLOCKS, part_around
from passexplorer.graphs.slides.page import CONTENT, Heading
from passexplorer.support.markup import counted
from passexplorer.tasks.progress import tick

# The lengths of line that are tried for instructions inside blocks.
_COLUMNS_IN_BLOCKS = (72, 56, 42)
_BESIDE_LISTING = CONTENT._replace(right=CONTENT.left + 290)
_PART_BESIDE_LISTING = CONTENT._replace(right=CONTENT.left + 240)
_NARROWEST_DIAGRAM = 130
_GUTTER = 10
# The outline of a larger graph is only a blur, and Graphviz takes long over it.
_MOST_BLOCKS_IN_OUTLINE = 150


class SlideTopic(NamedTuple):
    """A function at one point of a run, or one step's change to it, as a graph diff."""

    heading: Heading
    graph: SlideGraph


def _blocks_of_interest(graph: SlideGraph) -> list[Node]:
    """Returns the blocks whose lines or edges changed, or all of them if none did."""
    sources = {arrow.source for arrow in graph.arrows if arrow.change != "same"}
    changed = [block for block in graph.blocks if block.change != "same" or block.key in sources]
    return changed or graph.blocks


def _sections(graph: SlideGraph, columns: int) -> list[ListingSection]:
    """Returns a topic's listing. What did not change is left out only if that saves a slide."""
    choices = [listing.sections_of(graph.blocks, columns)]
    blocks = _blocks_of_interest(graph)
    left_out = len(graph.blocks) - len(blocks)
    if left_out or any(block.change != "same" for block in blocks):
        for folds in (False, True):
            sections = listing.sections_of(blocks, columns, folds=folds)
            if left_out:
                sections = listing.with_note(sections, counted(left_out, f"unchanged {graph.noun}"))
            choices.append(sections)
    return min(choices, key=lambda sections: listing.count_slides(sections, columns))


def _graph_svg(graph: SlideGraph, diagram: Diagram, frame: Rectangle) -> str:
    """Returns the SVG of a graph in a frame, and of its legend."""
    legend = page.legend_svg(graph.blocks, graph.arrows, graph.hidden, graph.noun)
    return diagram.svg(graph, frame) + legend


def _frames(diagram_width: float) -> tuple[Rectangle, Rectangle]:
    """Returns the frame of a diagram of this width, and that of the listing beside it."""
    right = CONTENT.left + max(diagram_width, _NARROWEST_DIAGRAM)
    return CONTENT._replace(right=right), CONTENT._replace(left=right + _GUTTER)


def _whole_graph_with_listing(
    drawn: SlideGraph, listed: SlideGraph, diagram: Diagram
) -> Iterator[str]:
    """Yields the contents of a topic's slides, each with the whole graph.

    `drawn` and `listed` are the topic with the labels that the graph and the listing are to have.
    """
    diagram_frame, listing_frame = _frames(diagram.extent.width)
    columns = listing.columns_in(listing_frame.width)
    picture = _graph_svg(drawn, diagram, diagram_frame)
    sections = _sections(listed, columns)
    while sections:
        shown, sections = listing.first_slide(sections, columns)
        yield picture + listing.listing_svg(shown, listing_frame)


def _outline(graph: SlideGraph) -> list[str]:
    """Returns the contents of one slide with all of a large graph; or none if it is too large.

    The graph flows from left to right. If its labels do not fit even so, it has none.
    """
    if len(graph.blocks) > _MOST_BLOCKS_IN_OUTLINE:
        return []
    diagram = Diagram([graph], across=True)
    if diagram.fits(CONTENT):
        return [_graph_svg(graph, diagram.spread_out(CONTENT), CONTENT)]
    unlabelled = graph.relabelled(lambda _: " ")
    unlabelled = unlabelled._replace(arrows=[replace(arrow, label="") for arrow in graph.arrows])
    diagrams = (Diagram([unlabelled], across=across) for across in (True, False))
    largest = max(diagrams, key=lambda candidate: candidate.zoom_in(CONTENT))
    return [_graph_svg(unlabelled, largest, CONTENT)]


def _parts_with_listing(drawn: SlideGraph, listed: SlideGraph) -> Iterator[str]:
    """Yields the contents of a topic's slides, each with the part of the graph that it lists."""
    diagram_frame, listing_frame = _frames(_PART_BESIDE_LISTING.width)
    columns = listing.columns_in(listing_frame.width)
    sections = _sections(listed, columns)
    picture, drawn_keys = "", set[int]()
    while sections:
        tick()
        shown, sections = listing.first_slide(sections, columns)
        wanted = [section.block.key for section in shown]
        if not drawn_keys.issuperset(wanted):
            part, diagram = part_around(drawn, wanted, diagram_frame)
            picture = _graph_svg(part, diagram, diagram_frame)
            drawn_keys = {block.key for block in part.blocks}
        if not drawn_keys.issuperset(wanted):
            count = len(drawn_keys.intersection(wanted))
            shown, sections = shown[:count], shown[count:] + sections
        yield picture + listing.listing_svg(shown, listing_frame)


def _parts_alone(graph: SlideGraph) -> Iterator[str]:
    """Yields the contents of as many slides as it takes to draw each block of interest."""
    wanted = [block.key for block in _blocks_of_interest(graph)]
    while wanted:
        tick()
        part, diagram = part_around(graph, wanted[:MOST_BLOCKS], CONTENT)
        yield _graph_svg(part, diagram, CONTENT)
        drawn_keys = {block.key for block in part.blocks}
        wanted = [key for key in wanted if key not in drawn_keys]


def _shared_diagrams(graphs: list[SlideGraph], frame: Rectangle) -> Iterator[Diagram | None]:
    """Yields each graph's diagram, or None if it does not fit the frame.

    Graphs that follow each other share a diagram for as long as all their blocks fit together.
    """
    start = 0
    while start < len(graphs):
        end = len(graphs)
        if not Diagram(graphs[start:]).fits(frame):
            end = start
            while end < len(graphs) and Diagram(graphs[start : end + 1]).fits(frame):
                tick()
                end += 1
        if end == start:
            yield None
            start += 1
        else:
            yield from [Diagram(graphs[start:end]).spread_out(frame)] * (end - start)
            start = end


def _tags_of(graphs: list[SlideGraph]) -> dict[int, str]:
    """Returns a short name, such as B7, for each block's key. A DAG's node has one, such as t7."""
    names = {block.key: block.name for graph in graphs for block in graph.blocks}
    if graphs[0].noun == "node":
        return names
    return {key: f"B{number}" for number, key in enumerate(names, 1)}


def _tagged_name(block: Node, tag: str) -> str:
    """Returns a block's name after its tag, as in "B7: for.body", unless it starts so already."""
    prefix = f"{tag}: "
    return prefix + (block.label or block.name).removeprefix(prefix)


def _contents_with_numbers(graphs: list[SlideGraph], tags: dict[int, str]) -> Iterator[list[str]]:
    """Yields the contents of the slides of each graph, with `tags` in place of blocks' names."""
    numbered = [graph.relabelled(lambda block: tags[block.key]) for graph in graphs]
    diagrams = _shared_diagrams(numbered, _BESIDE_LISTING)
    for graph, drawn, diagram in zip(graphs, numbered, diagrams, strict=True):
        listed = graph.relabelled(lambda block: _tagged_name(block, tags[block.key]))
        if diagram:
            yield list(_whole_graph_with_listing(drawn, listed, diagram))
        else:
            yield [*_outline(drawn), *_parts_with_listing(drawn, listed)]


def _contents_with_code(graphs: list[SlideGraph]) -> Iterator[list[str]]:
    """Yields, for each graph, the SVG under the heading of each of its slides."""
    for columns in _COLUMNS_IN_BLOCKS:
        if Diagram(graphs, columns).fits(CONTENT):
            with_code = Diagram(graphs, columns).spread_out(CONTENT)
            yield from ([_graph_svg(graph, with_code, CONTENT)] for graph in graphs)
            return
    tags = _tags_of(graphs)
    pairs = zip(graphs, _shared_diagrams(graphs, _BESIDE_LISTING), strict=True)
    for diagram, stretch in itertools.groupby(pairs, lambda pair: pair[1]):
        sharers = [graph for graph, _ in stretch]
        if diagram:
            for graph in sharers:
                yield list(_whole_graph_with_listing(graph, graph, diagram))
        else:
            yield from _contents_with_numbers(sharers, tags)


def _contents_with_names(graphs: list[SlideGraph]) -> Iterator[list[str]]:
    """Yields the same as `_contents_with_code`, for slides that have no instructions."""
    for graph, diagram in zip(graphs, _shared_diagrams(graphs, CONTENT), strict=True):
        if diagram:
            yield [_graph_svg(graph, diagram, CONTENT)]
        else:
            yield [*_outline(graph), *_parts_alone(graph)]


def slides_of(topics: list[SlideTopic], *, names_only: bool) -> Iterator[str]:
    """Yields the SVG of each slide. A topic that takes several numbers them."""
    graphs = [topic.graph for topic in topics]
    all_contents = _contents_with_names(graphs) if names_only else _contents_with_code(graphs)
    for (heading, _), contents in zip(topics, all_contents, strict=True):
        for number, content in enumerate(contents, 1):
            when = heading.when
            if len(contents) > 1:
                when += f", slide {number} of {len(contents)}"
            yield page.page_svg(heading._replace(when=when), content)
