"""Edits to the declaration of a function of C or C++. None adds or removes a line.

Macros among a declaration's specifiers, as in `API real *f(...)`, defeat any parser that has not
seen their definitions. So a declaration is cut out of the file's tokens at the name that the
compiler gives, and its attributes and its parameters are then parsed by themselves.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from passexplorer.programs.merging import Splice
from passexplorer.programs.source_tree import SourceTree, ancestors, descendants, operands, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_DEPTH_CHANGES = {"(": 1, "[": 1, "[[": 2, ")": -1, "]": -1, "]]": -2}
_ANGLE_CHANGES = {"<": 1, ">": -1, ">>": -2}
_ATTRIBUTE_STARTS = ("__attribute__", "__attribute", "__declspec", "[[", "[")
_BEFORE_A_DECLARATION = (";", "{", "}", ":")
_AFTER_A_DECLARATOR = (";", "{", "}", ":", "=", ",", "try", ")")
_NAME_TYPES = ("identifier", "type_identifier", "field_identifier")


class _Phrase(NamedTuple):
    """A token and the brackets that follow it, such as `static`, `API(1)` or `vector<int>`."""

    first: Node
    last: Node

    @property
    def word(self) -> str:
        """The text of its first token."""
        return text_of(self.first)


class FunctionHead(NamedTuple):
    """A function's prototype, or the head of its definition, or of a lambda."""

    specifiers: list[_Phrase]
    # Where the name starts, with its class's or namespace's.
    name_start: int
    parameters: _Phrase
    after_parameters: list[_Phrase]
    # None for a prototype.
    body: Node | None
    is_lambda: bool = False


def _end_of_brackets(words: list[str], start: int) -> int:
    """Return the index after the bracket that closes the one at `start`."""
    depth = 0
    angles = 0
    for index in range(start, len(words)):
        depth += _DEPTH_CHANGES.get(words[index], 0)
        if words[start] == "<" and not depth:
            angles += _ANGLE_CHANGES.get(words[index], 0)
        if (depth <= 0 and angles <= 0) or (words[index] == ";" and not depth):
            return index + 1
    return len(words)


def _phrases(tree: SourceTree, start: int, stop: int) -> Iterator[tuple[_Phrase, int]]:
    """Yield the phrases between two tokens, each with the index of the token after it."""
    words = tree.words
    while start < stop:
        end = start + 1
        if _DEPTH_CHANGES.get(words[start], 0) > 0:
            end = _end_of_brackets(words, start)
        elif words[start].isidentifier() and end < stop and words[end] in ("(", "<"):
            end = _end_of_brackets(words, end)
        yield _Phrase(tree.tokens[start], tree.tokens[end - 1]), end
        start = end


def _specifiers_before(tree: SourceTree, name: int) -> tuple[list[_Phrase], int]:
    """Return the phrases before a function's name, and where its qualified name starts."""
    start = name
    depth = 0
    while start:
        word = tree.words[start - 1]
        depth += _DEPTH_CHANGES.get(word, 0)
        if depth > 0 or word.startswith("#") or (word in _BEFORE_A_DECLARATION and not depth):
            break
        start -= 1
    phrases = [phrase for phrase, _ in _phrases(tree, start, name)]
    name_start = tree.tokens[name].start_byte
    while len(phrases) > 1 and phrases[-1].word == "::":
        name_start = phrases[-2].first.start_byte
        del phrases[-2:]
    return phrases, name_start


def _head_at(tree: SourceTree, name: int | None, opening: int) -> FunctionHead:
    """Return the head with its name and its ( at these tokens. A lambda has no name."""
    tokens = tree.tokens
    words = tree.words
    end = _end_of_brackets(words, opening)
    parameters = _Phrase(tokens[opening], tokens[end - 1])
    trailing = []
    for phrase, after in _phrases(tree, end, len(words)):
        if phrase.word in _AFTER_A_DECLARATOR or phrase.word.startswith("#"):
            break
        trailing.append(phrase)
        end = after
    body = None
    if words[end : end + 1] in (["{"], [":"], ["try"]):
        blocks = (tokens[index].parent for index in range(end, len(words)) if words[index] == "{")
        body = next((block for block in blocks if block and block.type != "initializer_list"), None)
    if name is None:
        return FunctionHead(
            [], parameters.first.start_byte, parameters, trailing, body, is_lambda=True
        )
    return FunctionHead(*_specifiers_before(tree, name), parameters, trailing, body)


def _parenthesis_after_name(words: list[str], start: int, name: str) -> int | None:
    """Return the index of the ( after a function's name, if the tokens at `start` spell that."""
    index = start
    rest = name.replace(" ", "")
    # The compiler's name has a template's arguments, which the source may lack or spell otherwise.
    while index < len(words) and rest.startswith(words[index]):
        if words[index] == "<" and words[index - 1] != "operator":
            break
        rest = rest.removeprefix(words[index])
        index += 1
    if index == start or rest[:1] not in ("", "<"):
        return None
    if words[index : index + 1] == ["<"]:
        index = _end_of_brackets(words, index)
    return index if words[index : index + 1] == ["("] else None


def _declarations(tree: SourceTree, name: str) -> Iterator[tuple[Node, FunctionHead]]:
    """Yield all that looks like a declaration of a function, each with its name's first token."""
    for index, word in enumerate(tree.words):
        if name.startswith(word) and (opening := _parenthesis_after_name(tree.words, index, name)):
            token = tree.tokens[index]
            is_in_a_body = any(node.type == "compound_statement" for node in ancestors(token))
            declaration = _head_at(tree, index, opening)
            if declaration.body or not is_in_a_body:
                yield token, declaration


def definitions(tree: SourceTree, line: int, name: str) -> list[FunctionHead]:
    """Return the definitions of a function that start on a line. Overloads may share the line.

    There are none if a macro defines the function.
    """
    named = _declarations(tree, name)
    heads = [head for token, head in named if head.body and tree.line_of(token) == line]
    if name.startswith("operator()"):
        for lambda_ in descendants(tree.root, "lambda_expression"):
            declarator = lambda_.child_by_field_name("declarator")
            if declarator and tree.line_of(lambda_) == line:
                starts = [token.start_byte for token in tree.tokens]
                if declarator.start_byte in starts:
                    heads.append(_head_at(tree, None, starts.index(declarator.start_byte)))
    return heads


def prototypes(tree: SourceTree, name: str) -> list[FunctionHead]:
    """Return the prototypes of every function of this name."""
    return [head for _, head in _declarations(tree, name) if not head.body]


def _parsed_alone(
    tree: SourceTree, phrase: _Phrase, before: bytes, after: bytes
) -> tuple[Node, int]:
    """Parse a phrase between other text. Returns the tree, and its offset in the file."""
    text = tree.text[phrase.first.start_byte : phrase.last.end_byte]
    root = SourceTree(before + text + after, tree.language).root
    return root, phrase.first.start_byte - len(before)


def _declared_name(parameter: Node, name: str) -> Node | None:
    """Return the token with which a parameter's declaration gives it this name, or None."""
    for node in descendants(parameter, not_inside=("parameter_list", "template_argument_list")):
        if node.type in ("=", "["):
            break
        is_name = node.type == "identifier" and text_of(node) == name
        if is_name and node.start_byte > parameter.start_byte:
            return node
    return None


def restrict_edit(
    tree: SourceTree, head: FunctionHead, parameter: str, keyword: str
) -> Splice | None:
    """Return the edit that puts `keyword`, such as restrict, on a parameter; None if it cannot.

    The parameter is a pointer to data, a reference, or an array in C.
    """
    root, offset = _parsed_alone(tree, head.parameters, b"void f", b";")
    parameters = next(descendants(root, "parameter_list"), None)
    # A macro such as `IN` may have cut a parameter into two nodes, of which one is an ERROR.
    names = (_declared_name(node, parameter) for node in parameters.children) if parameters else ()
    name = next(filter(None, names), None)
    if not name:
        return None
    following = name.next_sibling
    if not (following and following.type == "["):
        pack = name.prev_sibling if name.prev_sibling and name.prev_sibling.type == "..." else None
        position = offset + (pack or name).start_byte
        return Splice(position, position, f"{keyword} ".encode())
    if tree.language == "c++":
        # C++ allows no qualifier between the brackets.
        return None
    position = offset + following.end_byte
    space = b"" if tree.text[position : position + 1] in (b"]", b" ") else b" "
    return Splice(position, position, keyword.encode() + space)


def always_inline_edit(tree: SourceTree, head: FunctionHead) -> Splice:
    """Return the edit that gives a definition the attribute always_inline."""
    position = head.name_start
    attribute = b"__attribute__((always_inline))"
    if head.is_lambda:
        position = head.parameters.last.end_byte
        return Splice(position, position, b" " + attribute)
    # It goes on the line of the return type, since a macro above may be a whole declaration.
    for phrase in reversed(head.specifiers):
        must_come_first = phrase.word in ("template", "[[", "[", "extern")
        is_above = (
            tree.line_of(phrase.last) < tree.line_at(position) and position != head.name_start
        )
        if must_come_first or is_above or phrase.first.type == "string_literal":
            break
        position = phrase.first.start_byte
    return Splice(position, position, attribute + b" ")


def _deletion(text: bytes, start: int, end: int) -> Splice:
    """Return the edit that removes a stretch and the spaces beside it, but keeps line ends."""
    end = len(text) - len(text[end:].lstrip(b" "))
    if text[end : end + 1] == b";":
        start = len(text[:start].rstrip(b" "))
    return Splice(start, end, bytes(byte for byte in text[start:end] if byte in b"\r\n"))


def _without_noinline(tree: SourceTree, phrase: _Phrase) -> tuple[Splice, ...]:
    """Return the edits that take noinline out of a list of attributes, or remove a list of one."""
    root, offset = _parsed_alone(tree, phrase, b"", b" int x;")
    lists = descendants(root, "argument_list", "attribute_declaration", "ms_declspec_modifier")
    attribute_list = next(lists, None)
    attributes = operands(attribute_list) if attribute_list else []
    for attribute in attributes:
        if text_of(attribute.child_by_field_name("name") or attribute).strip("_") != "noinline":
            continue
        if len(attributes) == 1:
            return (_deletion(tree.text, phrase.first.start_byte, phrase.last.end_byte),)
        neighbours = attribute.next_sibling, attribute.prev_sibling
        commas = [node for node in neighbours if node and node.type == ","]
        return tuple(
            _deletion(tree.text, offset + node.start_byte, offset + node.end_byte)
            for node in (attribute, *commas[:1])
        )
    return ()


def noinline_removals(tree: SourceTree, heads: list[FunctionHead]) -> list[tuple[Splice, ...]]:
    """Return an edit for each place in some declarations where noinline is written out."""
    phrases = (phrase for head in heads for phrase in head.specifiers + head.after_parameters)
    attributes = (phrase for phrase in phrases if phrase.word in _ATTRIBUTE_STARTS)
    edits = (_without_noinline(tree, phrase) for phrase in attributes)
    return [edit for edit in edits if edit]


def macro_removals(tree: SourceTree, heads: list[FunctionHead]) -> list[list[tuple[Splice, ...]]]:
    """Return, for each name that may be a macro for noinline, an edit to remove each use of it.

    The likeliest come first. Only the compiler can tell which it is, and if it means more.
    """
    uses: dict[str, list[tuple[Splice, ...]]] = {}
    for head in heads:
        for phrase in head.specifiers + head.after_parameters:
            if phrase.first.type in _NAME_TYPES and phrase.word not in _ATTRIBUTE_STARTS:
                deletion = _deletion(tree.text, phrase.first.start_byte, phrase.last.end_byte)
                uses.setdefault(phrase.word, []).append((deletion,))
    return [uses[name] for name in sorted(uses, key=lambda name: "inline" not in name.lower())]
