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


def _fields(node: Node | None, *names: str) -> Node | None:
    """The child in one field, then its child in the next."""
    for name in names:
        node = node and node.child_by_field_name(name)
    return node


def _on_one_line(node: Node) -> str:
    return " ".join(text_of(node).split())


def _called_name(call: Node) -> str:
    """Without its object, its namespace or its template's arguments."""
    callee = _fields(call, "function")
    while inner := _fields(callee, "field") or _fields(callee, "name"):
        callee = inner
    return text_of(callee) if callee else ""


def _names_declared_in(loop: Node) -> set[str]:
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
    """Whether a test before a loop can evaluate an expression in it, and to no effect."""
    for node in descendants(expression):
        if node.is_named and node.type not in _WITHOUT_EFFECTS:
            return False
        if node.type == "call_expression" and _called_name(node) not in _PURE_CALLS:
            return False
        if node.type == "identifier" and text_of(node) in declared_in_loop:
            return False
    return True


def _bound_of(loop: Node) -> Node | None:
    """The n of `for i in a..n`, or of `for (...; i < n; ...)`."""
    if values := _fields(loop, "value"):
        is_range = values.type == "range_expression" and len(operands(values)) == 2
        is_half_open = any(child.type == ".." for child in values.children)
        return operands(values)[1] if is_range and is_half_open else None
    counter, operator, bound = (
        _fields(loop, "condition", f) for f in ("left", "operator", "right")
    )
    is_counted = counter and counter.type == "identifier"
    return bound if is_counted and operator and operator.type in ("<", "!=") else None


def _indexed_in(body: Node) -> Iterator[tuple[Node, str]]:
    """Each container that is indexed with a check, and the . or -> that reaches its methods."""
    for node in descendants(body, "index_expression", "call_expression"):
        if node.type == "index_expression":
            yield operands(node)[0], "."
        elif _called_name(node) == "at":
            container, operator = (_fields(node, "function", f) for f in ("argument", "operator"))
            if container and operator:
                yield container, operator.type


def _guards_of(tree: SourceTree, loop: Node) -> list[Guard]:
    bound, body, declared = _bound_of(loop), _fields(loop, "body"), _names_declared_in(loop)
    if not (bound and body and loop.parent and _is_known_before_loop(bound, declared)):
        return []
    is_rust = tree.language == "rust"
    if is_rust and loop.parent.type not in ("expression_statement", *_BLOCKS):
        return []
    joint = " " if is_rust or loop.parent.type in _BLOCKS else " else "
    guards, end = [], _on_one_line(bound)
    for container, operator in _indexed_in(body):
        if not _is_known_before_loop(container, declared):
            continue
        name = _on_one_line(container)
        if is_rust:
            test = f"assert!({end} <= {name}.len());"
        else:
            test = f"if ({end} > {name}{operator}size()) __builtin_trap();"
        text = (test + joint).encode(errors="surrogateescape")
        edit = Splice(loop.start_byte, loop.start_byte, text)
        guards.append(Guard(edit, test, tree.line_of(loop), end, name))
    return list(dict.fromkeys(guards))


def _bodies(tree: SourceTree, line: int, name: str) -> list[Node | None]:
    if tree.language != "rust":
        return [head.body for head in declaration_edits.definitions(tree, line, name)]
    functions = descendants(tree.root, "function_item", "closure_expression")
    return [_fields(node, "body") for node in functions if tree.line_of(node) == line]


def guards(tree: SourceTree, line: int, name: str) -> Iterator[list[Guard]]:
    """For each counted loop of the function on a line, a test for each container it indexes."""
    for body in filter(None, _bodies(tree, line, name)):
        for loop in descendants(body, "for_statement", "for_expression"):
            yield _guards_of(tree, loop)


def _replacing(node: Node, text: bytes) -> Splice:
    return Splice(node.start_byte, node.end_byte, text)


def unchecked(tree: SourceTree, line: int, columns: Iterable[int]) -> list[Splice]:
    """[i] for each .at(i) or ->at(i) on a line of C++ whose name is in one of clang's columns."""
    edits: list[Splice] = []
    if tree.renumbers_lines:
        return edits
    opened: dict[int, int] = {}
    for column in columns:
        name = tree.node_at(line, column)
        member = name and name.parent
        container, operator = _fields(member, "argument"), _fields(member, "operator")
        arguments = _fields(member and member.parent, "arguments")
        if not (name and text_of(name) == "at" and container and operator and arguments):
            continue
        if operator.type == "->":
            opened[container.start_byte] = opened.get(container.start_byte, 0) + 1
        edits += (
            _replacing(operator, b")" if operator.type == "->" else b""),
            _replacing(name, b""),
            _replacing(arguments.children[0], b"["),
            _replacing(arguments.children[-1], b"]"),
        )
    # In p->at(i)->at(j), both containers start at p.
    return edits + [Splice(start, start, b"(*" * count) for start, count in opened.items()]
