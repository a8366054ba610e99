"""Which node of one function stands for which of another, and so which name for which."""

from passexplorer.ir.canonical.form import CanonicalFunction, CanonicalNode, NodeKey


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
        """Take a node's pair apart, and return its partner. Call `rebuild_names` afterwards."""
        partner = self.keys[side].pop(key, None)
        if partner is not None:
            del self.keys[1 - side][partner]
        return partner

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

    def name_for(self, side: int, name: str) -> str | None:
        """Return the other function's name for a name of one side; None if it has none."""
        return (self.names_back if side else self.names).get(name)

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
