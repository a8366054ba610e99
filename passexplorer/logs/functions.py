"""One function, followed from dump to dump, and the nodes that each dump changes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from passexplorer.ir import masks
from passexplorer.ir.listing import short_name
from passexplorer.ir.masks import HOLE
from passexplorer.ir.names import name_of, spelling_of
from passexplorer.logs.block_matching import Partners, partners_of
from passexplorer.logs.blocks import Block, Piece, RecentBlocks, machine_blocks_of
from passexplorer.logs.instruction_matching import Matching
from passexplorer.logs.metadata import Definitions, Metadata
from passexplorer.logs.tables import Node, Tables
from passexplorer.subsequence import common


@dataclass
class Revision:
    """What a dump has that the last had not."""

    edits: list[Node] = field(default_factory=list)
    # The same text, with metadata or attributes that no dump had shown. Any pass may be the cause.
    findings: list[Node] = field(default_factory=list)


@dataclass
class Context:
    """What the functions of a log share."""

    tables: Tables
    metadata: Metadata
    entity_of: Callable[[str], int]
    # Where a type is called %0, a value's number cannot be told from it, and so stays as printed.
    keeps_numbers: bool = False
    recent: RecentBlocks = field(default_factory=RecentBlocks)


def _values(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token[:1] == "%"]


class Function:
    """As the log last showed it."""

    def __init__(self, entity: int, context: Context) -> None:
        self.header = Piece("", [], entity)
        self.blocks: list[Block] = []
        self.is_machine_code = False
        # Whether its last change was seen in a whole module, which defines its metadata.
        self.is_exact = False
        # Whether a loop's dump has left blocks whose edges are not those of their text.
        self.has_guessed_edges = False
        # The lasting token for each printed one in the last dump.
        self.tokens: dict[str, str] = {}
        self.recent = context.recent
        self._context = context
        self._next_value = 0

    @property
    def size(self) -> tuple[int, int]:
        """How many instructions and blocks it has."""
        return sum(block.size for block in self.blocks), len(self.blocks)

    def read(self, text: str, definitions: Definitions | None, owner: str) -> Revision:
        """Take in a dump of its IR."""
        first_line, body = masks.parts_of_function(text)
        header, new = Piece(*masks.masked(first_line)), self.recent.blocks_of(body)
        known = {}
        if definitions:
            every = [*header.tokens, *(token for block in new for token in block.tokens)]
            known = definitions.resolve(every, owner)
        matching = Matching(known, is_machine_code=False)
        self._match_arguments(header, matching)
        partners = partners_of(self.blocks, new, is_machine_code=False)
        matching.match(self.blocks, new, partners, carries=not definitions)
        matching.carry_attachments(self.header, header)
        is_comparable = self.is_exact and definitions is not None
        revision = self._revise(header, new, partners, matching, is_comparable=is_comparable)
        self.is_exact = definitions is not None or (self.is_exact and not revision.edits)
        return revision

    def read_machine_code(self, text: str, *, shares_numbers: bool) -> Revision:
        """With `shares_numbers`, its metadata is numbered as in the last dump of IR."""
        first_line, body = masks.parts_of_machine_code(text)
        header = Piece(*masks.masked(first_line, is_machine_code=True))
        new = machine_blocks_of(body)
        # The IR stays as it is behind the machine code, and so do its numbers.
        matching = Matching(
            self.tokens if self.is_machine_code or shares_numbers else {}, is_machine_code=True
        )
        partners: Partners = [None] * len(new)
        if self.is_machine_code:
            partners = partners_of(self.blocks, new, is_machine_code=True)
            matching.match(self.blocks, new, partners, carries=True)
        else:
            origins = {block.name: block for block in self.blocks}
            for block in new:
                origin = spelling_of(masks.machine_label_of(block.mask)[1])
                if was := origins.pop(matching.tokens.get(origin, origin), None):
                    matching.partners[block.split(is_machine_code=True)[0]] = was.pieces[0]
        self.is_machine_code = True
        return self._revise(header, new, partners, matching, is_comparable=False)

    def _match_arguments(self, header: Piece, matching: Matching) -> None:
        was, now = _values(self.header.tokens), _values(header.tokens)
        pairs = [(at, at) for at in range(len(now))]
        if len(was) != len(now):
            a, b = (
                [front.rpartition(",")[2].rpartition("(")[2].split()[:1] for front in fronts]
                for fronts in (each.mask.split(HOLE) for each in (self.header, header))
            )
            pairs = common([*map(tuple, a[: len(was)])], [*map(tuple, b[: len(now)])])
        matching.tokens.update((now[j], was[i]) for i, j in pairs)

    def _lasting(self, printed: list[str], tokens: dict[str, str]) -> list[str]:
        """The lasting tokens for some printed ones. One that is new to `tokens` is added."""
        try:
            return [tokens[token] for token in printed]
        except KeyError:
            for token in printed:
                if token in tokens:
                    continue
                if token[0] != "%":
                    is_quoted = token.startswith(masks.QUOTED_ATTRIBUTES) and len(token) > 2
                    tokens[token] = "" if is_quoted else self._context.metadata.fresh(token[0])
                elif self.blocks and not self._context.keeps_numbers:
                    tokens[token] = f"%{self._next_value}"
                    self._next_value += 1
                else:
                    tokens[token] = token
                    self._next_value = max(self._next_value, int(token[1:]) + 1)
            return [tokens[token] for token in printed]

    def _instruction(self, piece: Piece) -> Node:
        text = piece.text
        callee = masks.callee_of(text, is_machine_code=self.is_machine_code)
        links = () if callee is None else (self._context.entity_of(callee) if callee else 0,)
        return piece.id, 0, (), links, text

    def _keep(
        self, block: Block, partner: Block | None, matching: Matching, revision: Revision
    ) -> None:
        """Give a new block's pieces their ids and their lasting tokens, which it has already."""
        partners, at, defined = matching.partners, 0, list[int]()
        pieces = block.split(is_machine_code=self.is_machine_code)
        if partner and partner.mask == block.mask:
            partners.update(zip(pieces, partner.pieces, strict=True))
        for piece in pieces:
            if piece.result == HOLE:
                defined.append(at + piece.result_at)
            if piece.tokens:
                piece.tokens = block.tokens[at : (at := at + len(piece.tokens))]
            was = partners.get(piece)
            piece.id = was.id if was else self._context.tables.fresh_id()
            if piece is pieces[0]:
                continue
            if not was or was.mask != piece.mask:
                revision.edits.append(self._instruction(piece))
            elif was.tokens != piece.tokens:
                is_edit = _values(was.tokens) != _values(piece.tokens)
                (revision.edits if is_edit else revision.findings).append(self._instruction(piece))
        block.defined = defined
        block.attached = [at for at, token in enumerate(block.tokens) if token[:1] != "%"]
        if self.is_machine_code:
            block.name = masks.machine_label_of(block.mask)[0]
            block.size = sum(not piece.opcode.startswith("DBG_") for piece in pieces) - 1
        else:
            block.name, block.size = block.operand, len(pieces) - 1

    def kept(
        self, new: list[Block], partners: Partners, matching: Matching, revision: Revision
    ) -> list[Block]:
        """What to keep for each new block: its partner, if that reads the same, or else itself."""
        tokens = matching.tokens
        if self._context.keeps_numbers:
            tokens.update({token: token for token in tokens if token[0] == "%"})
        blocks = []
        for block, partner in zip(new, partners, strict=True):
            block.tokens = self._lasting(block.tokens, tokens)
            if partner and partner.tokens == block.tokens and partner.mask == block.mask:
                blocks.append(partner)
            else:
                self._keep(block, partner, matching, revision)
                blocks.append(block)
        return blocks

    def edges_of(self, block: Block, ids: dict[str, int]) -> list[tuple[int, str]]:
        """Its successors, given the id of each block by its name."""
        if self.is_machine_code:
            edges = [(name, "") for name in masks.machine_edges_of(block.pieces[0].mask)]
        else:
            edges = masks.edges_of(block.pieces[-1].text)
        return [(ids[name], label) for name, label in edges if name in ids]

    def _label(self, block: Block, *, is_first: bool) -> Node:
        string, text, name = self._context.tables.string, block.pieces[0].text, block.name
        if not self.is_machine_code:
            text, name = "" if is_first and block.mask[0] == HOLE else text[1:], name_of(name)
        links = [number for to, label in block.edges for number in (to, string(label))]
        return block.id, string(name), [each.id for each in block.pieces[1:]], links, text

    def _root(self, header: Piece, blocks: list[Block]) -> Node:
        text = header.text
        if "" in header.tokens:
            text = masks.filled(header.mask, [t or HOLE for t in header.tokens])
            text = text.replace(f" {HOLE}", "")
        return header.id, 0, [block.id for block in blocks], (), text

    def replace(
        self, header: Piece, blocks: list[Block], edited: Iterable[Block], revision: Revision
    ) -> None:
        """Take these for its parts. Those that are `edited` may differ in labels or members."""
        old = {block.id: block for block in self.blocks}
        for block in edited:
            node = self._label(block, is_first=block is blocks[0])
            was = old.get(block.id)
            if not (
                was
                and (was.edges, was.pieces[0].mask) == (block.edges, block.pieces[0].mask)
                and was.pieces[0].tokens == block.pieces[0].tokens
                and [each.id for each in was.pieces[1:]] == node[2]
            ):
                revision.edits.append(node)
        was_header = self.header
        is_same = was_header.mask == header.mask and was_header.tokens == header.tokens
        if not is_same and _values(was_header.tokens) == _values(header.tokens):
            is_finding = was_header.mask == header.mask
            revision.findings += [self._root(header, self.blocks)] * is_finding
            is_same = is_finding
        if not is_same or [*old] != [block.id for block in blocks]:
            revision.edits.append(self._root(header, blocks))
        self.header, self.blocks = header, blocks

    def _revise(
        self,
        header: Piece,
        new: list[Block],
        partners: Partners,
        matching: Matching,
        *,
        is_comparable: bool,
    ) -> Revision:
        revision = Revision()
        if self._context.keeps_numbers:
            matching.tokens.update((token, token) for token in _values(header.tokens))
        header.id, header.tokens = self.header.id, self._lasting(header.tokens, matching.tokens)
        blocks = self.kept(new, partners, matching, revision)
        self.tokens = matching.tokens
        is_same = (header.mask, header.tokens) == (self.header.mask, self.header.tokens)
        is_doubted, self.has_guessed_edges = self.has_guessed_edges, False
        if blocks != self.blocks or is_doubted or not is_same:
            name = short_name if self.is_machine_code else str
            ids = {name(block.name): block.id for block in blocks}
            edited = []
            for at, (block, partner) in enumerate(zip(blocks, partners, strict=True)):
                # When machine blocks are numbered anew, the same text may name another.
                if block is not partner or is_doubted or self.is_machine_code:
                    edges = self.edges_of(block, ids)
                    if block is not partner or edges != block.edges:
                        blocks[at] = block.with_edges(edges)
                        edited.append(blocks[at])
            self.replace(header, blocks, edited, revision)
        if is_comparable:
            return Revision([*{n[0]: n for n in revision.findings + revision.edits}.values()])
        return revision
