"""Answers the viewer's question about a SelectionDAG."""

from passexplorer.analysis.dags.graphs import dag_graph, dag_graph_of_steps
from passexplorer.analysis.dags.record import dag_record
from passexplorer.analysis.module_state import ModuleState
from passexplorer.analysis.source_files import SourceFiles
from passexplorer.store.recording import Recording
from passexplorer.viewer.pictures import picture
from passexplorer.viewer.protocol import Picture
from passexplorer.viewer.questions import slow_question


class DagViews:
    """Answers the questions of the view that draws a DAG."""

    def __init__(self, run: Recording) -> None:
        self._run = run

    def _places(self, states: list[ModuleState], keys: set[int]) -> dict[int, tuple[int, ...]]:
        """Return the source lines of the nodes with these identities, from any of some states."""
        files = self._run.cached(SourceFiles)
        return {
            node.id: files.places_of(files.locations.frames_of(node.text))
            for state in states
            for block in state.listing(None).blocks
            for node in block.instructions
            if node.id in keys
        }

    @slow_question
    def dag(self, first: int | None, last: int | None, block: str | None) -> Picture:
        """The DAG that the step `last` worked on, with the changes from the step `first` on.

        With no `first`, nothing is marked. With no `last`, it is a block's DAG at the end.
        """
        run = self._run
        after = ModuleState.final(run) if last is None else ModuleState.after(run, last)
        if first is None or last is None:
            graph, states = dag_graph(after, None, block), [after]
        else:
            graph = dag_graph_of_steps(run, first, last)
            states = [ModuleState.before(run, first), after]
        places = self._places(states, {node.key for node in graph.parts[0]})
        shown = picture(graph, "nodes", place_of=lambda node: places.get(node.key, ()))
        if last is None and len(run.cached(dag_record).dags) > 1 and not shown["note"]:
            shown["note"] = "Select a block in the code to see its DAG."
        return shown
