"""Which operand of one node corresponds to which of its partner's."""

from collections import defaultdict

from passexplorer.diffs.parting.partners import UNKNOWN, Partners
from passexplorer.ir.canonical.form import CanonicalNode

_Group = tuple[str, ...]


def _groups_by_known_parts(
    partners: Partners, side: int, node: CanonicalNode
) -> dict[_Group, list[_Group]]:
    """Return a node's unordered groups of uses, by what is known of their partners."""
    size = node.shape.group_size
    groups = defaultdict(list)
    for start in range(node.shape.ordered_uses, len(node.uses), size):
        group = node.uses[start : start + size]
        groups[tuple([partners.shared_name(side, use) for use in group])].append(group)
    return groups


def _commuted_operands(partners: Partners, old: _Group, new: _Group) -> list[tuple[str, str]]:
    """Pair the two free operands of two commutative nodes, if their operations tell how."""
    old_labels, new_labels = (
        [function.definers[name].shape.label if name in function.definers else "" for name in names]
        for function, names in zip(partners.functions, (old, new), strict=True)
    )
    if len(set(old_labels)) == len(set(new_labels)) == 1:
        return []
    is_swapped = old_labels[0] == new_labels[1] or old_labels[1] == new_labels[0]
    return list(zip(old, new[::-1] if is_swapped else new, strict=True))


def operands_in_same_role(
    partners: Partners, old: CanonicalNode, new: CanonicalNode
) -> list[tuple[str, str]]:
    """Return the pairs of names that two partners use in the same role, as far as that is clear."""
    shape, other = old.shape, new.shape
    if (shape.opcode, shape.group_size) != (other.opcode, other.group_size):
        return []
    if not shape.group_size:
        return list(zip(old.uses, new.uses, strict=False))
    pairs = list(zip(old.uses[: shape.ordered_uses], new.uses[: other.ordered_uses], strict=False))
    groups_of_new = _groups_by_known_parts(partners, 1, new)
    for known, old_groups in _groups_by_known_parts(partners, 0, old).items():
        new_groups = groups_of_new.get(known, [])
        if UNKNOWN not in known or len(old_groups) != len(new_groups):
            continue
        if len(old_groups) == 1:
            pairs += zip(old_groups[0], new_groups[0], strict=False)
        elif len(old_groups) == 2 and shape.group_size == 1:
            operands = old_groups[0] + old_groups[1], new_groups[0] + new_groups[1]
            pairs += _commuted_operands(partners, *operands)
    return pairs
