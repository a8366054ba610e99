"""Numbers the variables and the source lines of one function, as its versions are read.

Sets of variables are the bits of integers, since a large function has thousands of them.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from passexplorer.ir.debug_nodes import DebugNodes, UndefinedNodeError
from passexplorer.ir.debug_records import ALL_BYTES, DebugRecord

# It stands for the code of a scope that has no line, or whose line is in another file.
NO_LINE = 0


class InlinedCall(NamedTuple):
    """A call that has been inlined: the number of the callee's node, and where the call was."""

    subprogram: int
    line: int
    column: int


# The inlined calls that lead to a copy of a function, outermost first. None lead to its own code.
CallChain = tuple[InlinedCall, ...]


class VariableCopy(NamedTuple):
    """A variable in a function's own code or in one inlined copy. `node` is its DILocalVariable."""

    node: int
    calls: CallChain


class VariablePiece(NamedTuple):
    """Some bytes of a variable. The piece that is the whole variable has the variable's number."""

    variable: int
    byte_mask: int


class CodeSite(NamedTuple):
    """A line and a scope, in one copy of a function."""

    copy: int  # an index into `VariableCatalogue.chains`
    scope: int
    line: int
    # The site of the call that this copy was inlined at. It has a lower number.
    caller: int | None


def bits_in(mask: int) -> Iterator[int]:
    """Yield the position of each bit that is set."""
    while mask:
        position = mask.bit_length() - 1
        yield position
        mask ^= 1 << position


class VariableCatalogue:
    """The variables, pieces and sites that have been met in one function."""

    def __init__(self, nodes: DebugNodes) -> None:
        self.nodes = nodes
        # The node of the function itself, once any of its code has been read.
        self.own_subprogram = 0
        self.chains: list[CallChain] = []
        self.sites: list[CodeSite] = []
        self.pieces: list[VariablePiece] = []
        self.variables: dict[int, VariableCopy] = {}
        self.numbers: dict[VariableCopy, int] = {}
        # For each piece, the pieces that share a byte with it, itself among them.
        self.overlapping: list[list[int]] = []
        self.pieces_of: dict[int, list[int]] = {}
        # The variables that a record of machine code may have meant, since it gives only a name.
        self.ambiguous: set[int] = set()
        self._copies: dict[CallChain, int] = {}
        self._site_numbers: dict[CodeSite, int] = {}
        self._site_of_location: dict[int, int] = {}
        self._piece_numbers: dict[VariablePiece, int] = {}
        self._named: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
        # By copy and then by scope: the pieces that are declared there, and that can be seen there.
        self._declared: list[defaultdict[int, int]] = []
        self._visible: list[dict[int, int]] = []

    def _copy_number(self, calls: CallChain, subprogram: int) -> int:
        """The number of a copy of a function. Its variables are listed when it is first met."""
        if calls not in self._copies:
            if not calls:
                self.own_subprogram = subprogram
            self._copies[calls] = len(self.chains)
            self.chains.append(calls)
            self._declared.append(defaultdict(int))
            self._visible.append({})
            for node in self.nodes.retained_variables(subprogram):
                self._variable_number(node, self._copies[calls])
        return self._copies[calls]

    def site_of(self, location_node: int) -> int:
        """The number of the site that a DILocation is at."""
        unread: list[int] = []
        node: int | None = location_node
        while node is not None and node not in self._site_of_location:
            if node in unread:
                raise UndefinedNodeError(node)
            unread.append(node)
            node = self.nodes.location(node).inlined_at
        for inner_node in reversed(unread):
            self._site_of_location[inner_node] = self._add_site(inner_node)
        return self._site_of_location[location_node]

    def _add_site(self, location_node: int) -> int:
        """Number the site of a DILocation, whose caller's site has a number already."""
        nodes = self.nodes
        location = nodes.location(location_node)
        subprogram = nodes.scopes_around(location.scope)[-1]
        calls: CallChain = ()
        caller = None
        if location.inlined_at is not None:
            caller = self._site_of_location[location.inlined_at]
            call = nodes.location(location.inlined_at)
            outer_calls = self.chains[self.sites[caller].copy]
            calls = (*outer_calls, InlinedCall(subprogram, call.line, call.column))
        is_in_own_file = nodes.file_of(location.scope).path == nodes.file_of(subprogram).path
        line = location.line if is_in_own_file else NO_LINE
        site = CodeSite(self._copy_number(calls, subprogram), location.scope, line, caller)
        if site not in self._site_numbers:
            self._site_numbers[site] = len(self.sites)
            self.sites.append(site)
        return self._site_numbers[site]

    def _variable_number(self, node: int, copy: int) -> int:
        """The number of a variable in one copy of its function."""
        variable = VariableCopy(node, self.chains[copy])
        if variable not in self.numbers:
            number = self.numbers[variable] = len(self.pieces)
            self.variables[number] = variable
            self.pieces_of[number] = []
            self._named[copy, self.nodes.declaration(node).name].append(number)
            self.piece_number(number, ALL_BYTES)
        return self.numbers[variable]

    def copy_of(self, variable: int) -> int:
        """The number of the copy of a function that a variable is in."""
        return self._copies[self.variables[variable].calls]

    def piece_number(self, variable: int, byte_mask: int) -> int:
        """The number of some bytes of a variable."""
        piece = VariablePiece(variable, byte_mask)
        if piece in self._piece_numbers:
            return self._piece_numbers[piece]
        number = self._piece_numbers[piece] = len(self.pieces)
        self.pieces.append(piece)
        self.overlapping.append([number])
        for other in self.pieces_of[variable]:
            if self.pieces[other].byte_mask & byte_mask:
                self.overlapping[other].append(number)
                self.overlapping[number].append(other)
        self.pieces_of[variable].append(number)
        copy = self.copy_of(variable)
        scope = self.nodes.declaration(self.variables[variable].node).scope
        self._declared[copy][scope] |= 1 << number
        self._visible[copy].clear()
        return number

    def pieces_meant_by(self, record: DebugRecord) -> list[int]:
        """The piece that a record is about, or all that it may be about."""
        site = self.sites[self.site_of(record.location)]
        if isinstance(record.variable, int):
            variables = [self._variable_number(record.variable, site.copy)]
        else:
            variables = self._variables_named(record.variable, site)
            if len(variables) > 1:
                self.ambiguous.update(variables)
        return [self.piece_number(variable, record.byte_mask) for variable in variables]

    def _variables_named(self, name: str, site: CodeSite) -> list[int]:
        """The variables that a name means at a site. An inner one shadows an outer one."""
        namesakes = self._named.get((site.copy, name), [])
        if len(namesakes) > 1:
            for scope in self.nodes.scopes_around(site.scope):
                declared = self._declared[site.copy][scope]
                if innermost := [number for number in namesakes if declared >> number & 1]:
                    return innermost
        return namesakes

    def visible_at(self, site: CodeSite) -> int:
        """The pieces of the variables that are in scope at a site."""
        visible = self._visible[site.copy]
        if site.scope not in visible:
            declared = self._declared[site.copy]
            # No piece is declared in two scopes, so the sum is the union.
            visible[site.scope] = sum(
                declared.get(scope, 0) for scope in self.nodes.scopes_around(site.scope)
            )
        return visible[site.scope]

    def bytes_in(self, pieces: int, variable: int) -> int:
        """The mask of a variable's bytes that a set of pieces covers."""
        byte_mask = 0
        for number in self.pieces_of[variable]:
            if pieces >> number & 1:
                byte_mask |= self.pieces[number].byte_mask
        return byte_mask
