"""Edits to C++ and Rust that let LLVM drop a bounds check. None adds or removes a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from passexplorer.programs import declaration_edits
from passexplorer.programs.merging import Splice
from passexplorer.programs.source_tree import SourceTree, descendants, operands, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

# What may be in an expression that a test evaluates once more than the program did.
_WITHOUT_EFFECTS = {
    *("identifier", "field_identifier", "namespace_identifier", "type_identifier", "self", "this"),
    *("qualified_identifier", "scoped_identifier", "number_literal", "integer_literal"),
    *("field_expression", "parenthesized_expression", "binary_expression", "unary_expression"),
    *("pointer_expression", "cast_expression", "type_cast_expression", "sizeof_expression"),
    *("type_descriptor", "primitive_type", "sized_type_specifier", "template_function"),
    *("template_argument_list", "call_expression", "argument_list", "arguments"),
}
_PURE_CALLS = ("size", "ssize", "length", "len", "min", "max", "static_cast")
# In these, a statement may be put before another. Elsewhere, the two must be one statement.
_BLOCKS = ("compound_statement", "block", "case_statement")


class Guard(NamedTuple):
    """A test before the loop on `line`, that `bound` is at most the length of `container`."""

    edit: Splice
    test: str
    line: int
    bound: str
    container: str


def _child_at(node: Node | None, *names: str) -> Node | None:
    """Return the child in one field, then its child in the next; None if one is missing."""
    for name in names:
        node = node.child_by_field_name(name) if node else None
    return node


def _text_on_one_line(node: Node) -> str:
    return " ".join(text_of(node).split())


def _called_name(call: Node) -> str:
    """Return the name that a call uses, without its object, namespace or template arguments."""
    callee = _child_at(call, "function")
    while inner := _child_at(callee, "field") or _child_at(callee, "name"):
        callee = inner
    return text_of(callee) if callee else ""


def _names_declared_in(loop: Node) -> set[str]:
    """Return the names of the variables that a loop declares, in its head or its body."""
    names: set[str] = set()
    for node in descendants(loop):
        patterns = node.children_by_field_name("pattern")
        if node.type == "closure_parameters":
            patterns = [node]
        for pattern in patterns:
            names.update(map(text_of, descendants(pattern, "identifier")))
        for declarator in node.children_by_field_name("declarator"):
            if declarator.type == "structured_binding_declarator":
                names.update(map(text_of, operands(declarator)))
            elif name := next(descendants(declarator, "identifier"), None):
                names.add(text_of(name))
    return names


def _is_known_before_loop(expression: Node, declared_in_loop: set[str]) -> bool:
    """Whether an expression in a loop can be evaluated before the loop, without side effects."""
    for node in descendants(expression):
        if node.is_named and node.type not in _WITHOUT_EFFECTS:
            return False
        if node.type == "call_expression" and _called_name(node) not in _PURE_CALLS:
            return False
        if node.type == "identifier" and text_of(node) in declared_in_loop:
            return False
    return True


def _bound_of(loop: Node) -> Node | None:
    """Return the n of `for i in a..n` or of `for (...; i < n; ...)`; None for other loops."""
    if values := _child_at(loop, "value"):
        is_range = values.type == "range_expression" and len(operands(values)) == 2
        is_half_open = any(child.type == ".." for child in values.children)
        return operands(values)[1] if is_range and is_half_open else None
    counter = _child_at(loop, "condition", "left")
    operator = _child_at(loop, "condition", "operator")
    if counter and counter.type == "identifier" and operator and operator.type in ("<", "!="):
        return _child_at(loop, "condition", "right")
    return None


def _indexed_containers(body: Node) -> Iterator[tuple[Node, str]]:
    """Yield each container that is indexed with a check, and the . or -> for its methods."""
    for node in descendants(body, "index_expression", "call_expression"):
        if node.type == "index_expression":
            yield operands(node)[0], "."
        elif _called_name(node) == "at":
            container = _child_at(node, "function", "argument")
            operator = _child_at(node, "function", "operator")
            if container and operator:
                yield container, operator.type


def _guards_of_loop(tree: SourceTree, loop: Node) -> list[Guard]:
    """Return a guard for each container that a counted loop indexes with a check."""
    bound = _bound_of(loop)
    body = _child_at(loop, "body")
    declared = _names_declared_in(loop)
    if not (bound and body and loop.parent and _is_known_before_loop(bound, declared)):
        return []
    is_rust = tree.language == "rust"
    if is_rust and loop.parent.type not in ("expression_statement", *_BLOCKS):
        return []
    separator = " " if is_rust or loop.parent.type in _BLOCKS else " else "
    guards = []
    end = _text_on_one_line(bound)
    for container, operator in _indexed_containers(body):
        if not _is_known_before_loop(container, declared):
            continue
        name = _text_on_one_line(container)
        if is_rust:
            test = f"assert!({end} <= {name}.len());"
        else:
            test = f"if ({end} > {name}{operator}size()) __builtin_trap();"
        text = (test + separator).encode(errors="surrogateescape")
        edit = Splice(loop.start_byte, loop.start_byte, text)
        guards.append(Guard(edit, test, tree.line_of(loop), end, name))
    return list(dict.fromkeys(guards))


def _function_bodies(tree: SourceTree, line: int, name: str) -> list[Node | None]:
    """Return the body of each function or closure that starts on a line."""
    if tree.language != "rust":
        return [head.body for head in declaration_edits.definitions(tree, line, name)]
    functions = descendants(tree.root, "function_item", "closure_expression")
    return [_child_at(node, "body") for node in functions if tree.line_of(node) == line]


def guards(tree: SourceTree, line: int, name: str) -> Iterator[list[Guard]]:
    """Yield, for each loop of the function that starts on `line`, a list of possible guards.

    A guard is an edit that tests, before the loop, that its bound is within the length of a
    container that it indexes.
    """
    for body in filter(None, _function_bodies(tree, line, name)):
        for loop in descendants(body, "for_statement", "for_expression"):
            yield _guards_of_loop(tree, loop)


def _replacement(node: Node, text: bytes) -> Splice:
    """Return the edit that puts some text in the place of a node."""
    return Splice(node.start_byte, node.end_byte, text)


def unchecked_index_edits(tree: SourceTree, line: int, columns: Iterable[int]) -> list[Splice]:
    """Return the edits that turn .at(i) and ->at(i) into [i], at some columns of a line of C++."""
    edits: list[Splice] = []
    if tree.renumbers_lines:
        return edits
    # How many -> have been replaced after each position, and so how many (* must be put there.
    dereferences: dict[int, int] = {}
    for column in columns:
        name = tree.node_at(line, column)
        member = name.parent if name else None
        container = _child_at(member, "argument")
        operator = _child_at(member, "operator")
        arguments = _child_at(member.parent, "arguments") if member else None
        if not (name and text_of(name) == "at" and container and operator and arguments):
            continue
        if operator.type == "->":
            dereferences[container.start_byte] = dereferences.get(container.start_byte, 0) + 1
        edits += (
            _replacement(operator, b")" if operator.type == "->" else b""),
            _replacement(name, b""),
            _replacement(arguments.children[0], b"["),
            _replacement(arguments.children[-1], b"]"),
        )
    # In p->at(i)->at(j), both containers start at p.
    return edits + [Splice(start, start, b"(*" * count) for start, count in dereferences.items()]
