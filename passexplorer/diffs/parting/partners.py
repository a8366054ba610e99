"""Which node of one function stands for which of another, and so which name for which."""

from collections.abc import Iterable

from passexplorer.ir.canonical.form import CanonicalFunction, CanonicalNode, NodeKey

# What stands for a local name that has no partner yet.
UNKNOWN = "?"


class Partners:
    """A one-to-one pairing of some nodes of two functions.

    `keys` has, for each side, the partner of each of its paired nodes. `names` maps the first
    function's local names to the second's, one to one, and `names_back` is its inverse.
    """

    def __init__(self, a: CanonicalFunction, b: CanonicalFunction) -> None:
        self.functions = a, b
        self.keys: tuple[dict[NodeKey, NodeKey], dict[NodeKey, NodeKey]] = {}, {}
        self.names: dict[str, str] = {}
        self.names_back: dict[str, str] = {}

    def add(self, old: CanonicalNode, new: CanonicalNode) -> None:
        """Pair a node of the first function with one of the second. Neither has a partner yet."""
        self.keys[0][old.key] = new.key
        self.keys[1][new.key] = old.key
        for old_name, new_name in zip(old.defines, new.defines, strict=False):
            # In machine code, several instructions may define one register.
            if old_name not in self.names and new_name not in self.names_back:
                self.names[old_name] = new_name
                self.names_back[new_name] = old_name

    def remove(self, side: int, key: NodeKey) -> NodeKey | None:
        """Take a node's pair apart, and return its partner. That leaves `names` as it is."""
        partner = self.keys[side].pop(key, None)
        if partner is not None:
            del self.keys[1 - side][partner]
        return partner

    def forget_names(self, names: Iterable[str]) -> None:
        """Unpair some of the first function's names, whose only definitions have been unpaired."""
        for name in names:
            if name in self.names:
                del self.names_back[self.names.pop(name)]

    def rebuild_names(self) -> None:
        """Work out the pairs of names anew, from the pairs of nodes."""
        nodes_a, nodes_b = self.functions[0].nodes, self.functions[1].nodes
        names: dict[str, str] = {}
        names_back: dict[str, str] = {}
        for key_a, key_b in self.keys[0].items():
            old_names = nodes_a[key_a].defines
            if not old_names:
                continue
            for old_name, new_name in zip(old_names, nodes_b[key_b].defines, strict=False):
                if old_name not in names and new_name not in names_back:
                    names[old_name] = new_name
                    names_back[new_name] = old_name
        self.names, self.names_back = names, names_back

    def shared_name(self, side: int, name: str) -> str:
        """Return a constant as it is, a paired name as the second function has it, or `UNKNOWN`."""
        if name[:1] != "%":
            return name
        if side:
            return name if name in self.names_back else UNKNOWN
        return self.names.get(name, UNKNOWN)

    def partner_of(self, side: int, node: CanonicalNode) -> CanonicalNode | None:
        """Return the partner of a node of one side, if it has one."""
        key = self.keys[side].get(node.key)
        return None if key is None else self.functions[1 - side].nodes[key]

    def have_same_work(self, old: CanonicalNode, new: CanonicalNode) -> bool:
        """Return whether two nodes apply one operation to paired values, and give paired ones."""
        shape = old.shape
        if shape.label != new.shape.label:
            return False
        translate = self.names.get
        if tuple(map(translate, old.defines)) != new.defines:
            return False
        uses = tuple(map(translate, old.uses, old.uses))
        return uses == new.uses or shape.arranged(uses) == shape.arranged(new.uses)
