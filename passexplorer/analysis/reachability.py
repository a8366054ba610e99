"""Which nodes of a changing graph can be reached from its roots."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from passexplorer.tasks.progress import tick


class Reachability:
    """Keeps the set of nodes that can be reached from the roots, as the graph is edited.

    Make some edits, then call `settle`. Its cost depends on the edits, not on the graph's size.
    """

    def __init__(self) -> None:
        self.reached: set[str] = set()
        self._roots = Counter[str]()
        self._children: dict[str, list[str]] = {}
        # Only those that are reached count as parents.
        self._parents: defaultdict[str, set[str]] = defaultdict(set)
        self._gained: list[str] = []
        self._lost: list[str] = []

    def hold(self, roots: Iterable[str]) -> None:
        """Count one more use of each of these nodes from outside the graph."""
        for root in roots:
            self._roots[root] += 1
            self._gained.append(root)

    def release(self, roots: Iterable[str]) -> None:
        """Count one fewer use of each of these nodes from outside the graph."""
        for root in roots:
            self._roots[root] -= 1
            self._lost.append(root)

    def link(self, node: str, children: list[str]) -> None:
        """Give a node these edges, in place of those that it had."""
        if node in self.reached:
            self._detach(node)
        self._children[node] = children
        if node in self.reached:
            self._attach(node)

    def _attach(self, node: str) -> None:
        """Count a reached node as a parent of its children, which may now be reached."""
        for child in self._children.get(node, ()):
            self._parents[child].add(node)
            self._gained.append(child)

    def _detach(self, node: str) -> None:
        """Stop counting a node as a parent of its children, which may now be cut off."""
        for child in self._children.get(node, ()):
            self._parents[child].discard(node)
            self._lost.append(child)

    def _cut_off_with(self, node: str) -> set[str]:
        """A node and all its ancestors, or an empty set if one of them is a root.

        Counting references instead would miss cycles.
        """
        seen: set[str] = set()
        stack = [iter([node])]
        while stack:
            if (ancestor := next(stack[-1], None)) is None:
                stack.pop()
            elif self._roots[ancestor]:
                return set()
            elif ancestor not in seen:
                seen.add(ancestor)
                stack.append(iter(self._parents[ancestor]))
        return seen

    def settle(self) -> set[str]:
        """Bring `reached` up to date. Returns the nodes that have entered it or left it."""
        flipped: set[str] = set()
        while self._gained:
            if (node := self._gained.pop()) not in self.reached:
                self.reached.add(node)
                flipped.add(node)
                self._attach(node)
        while self._lost:
            suspects, self._lost = set(self._lost), []
            for suspect in suspects:
                if suspect in self.reached and not self._roots[suspect]:
                    tick()
                    dead = self._cut_off_with(suspect)
                    self.reached -= dead
                    flipped ^= dead
                    for node in dead:
                        self._detach(node)
        return flipped
