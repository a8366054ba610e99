"""Finds which instruction of a new dump is which of the last, and so what its tokens stand for."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from passexplorer.ir.masks import HOLE, core_of
from passexplorer.logs.block_matching import Partners
from passexplorer.logs.blocks import Block, Piece
from passexplorer.subsequence import common


def _attachments(piece: Piece) -> dict[str, str]:
    """Its tokens for metadata and attributes, each by the word in front of it."""
    fronts = zip(piece.mask.split(HOLE), piece.tokens, strict=False)
    words = ((front.rstrip().rpartition(" ")[2], t) for front, t in fronts if t[:1] != "%")
    return {word if word.startswith(("!", "debug-")) else "#": t for word, t in words}


class Matching:
    """`tokens` has the lasting token for each printed one that a partner accounts for."""

    def __init__(self, known: dict[str, str], *, is_machine_code: bool) -> None:
        self.tokens = known
        self.partners: dict[Piece, Piece] = {}
        self._is_machine_code = is_machine_code

    def pair(self, old: Piece, new: Piece) -> None:
        """Take two pieces to be the same."""
        self.partners[new] = old
        if new.result == HOLE == old.result:
            self.tokens[new.tokens[new.result_at]] = old.tokens[old.result_at]

    def carry_attachments(self, old: Piece, new: Piece) -> None:
        """Take a piece to have the metadata and attributes that its partner had."""
        tokens = self.tokens
        if old.mask == new.mask:
            for printed, lasting in zip(new.tokens, old.tokens, strict=True):
                if printed[0] != "%" and printed not in tokens:
                    tokens[printed] = lasting
        elif new.tokens:
            was = _attachments(old)
            for word, printed in _attachments(new).items():
                if word in was and (printed[0] == "!") == (was[word][:1] == "!"):
                    tokens.setdefault(printed, was[word])

    def match(
        self, old: Iterable[Block], new: list[Block], partners: Partners, *, carries: bool
    ) -> None:
        """With `carries`, the dump does not define its metadata and attributes."""
        tokens, edited, settled = self.tokens, [], set()
        for block, partner in zip(new, partners, strict=True):
            if partner and partner.mask == block.mask:
                settled.add(partner)
                printed, lasting = block.tokens, partner.tokens
                for at in partner.defined:
                    tokens[printed[at]] = lasting[at]
                for at in partner.attached if carries else ():
                    tokens[printed[at]] = lasting[at]
            else:
                pieces = block.split(is_machine_code=self._is_machine_code)
                edited.append((block, partner))
                if partner:
                    self.pair(partner.pieces[0], pieces[0])
        if not edited:
            return
        self._by_value([block for block in old if block not in settled], edited)
        taken = set(self.partners.values())
        for block, partner in edited:
            if partner:
                self._by_place(partner, block, taken, lambda piece: piece.mask)
                self._by_place(partner, block, taken, lambda piece: piece.opcode)
        if carries:
            # Those that read alike are the surer, and so go first.
            for alike in (True, False):
                for piece, was in self.partners.items():
                    if piece.tokens and (piece.mask == was.mask) == alike:
                        self.carry_attachments(was, piece)

    def _by_value(self, old: list[Block], edited: list[tuple[Block, Block | None]]) -> None:
        """Pair those with the same name, or the same text and operands, wherever they are."""
        having: defaultdict[Hashable, list[tuple[Block, Piece]]] = defaultdict(list)
        for block in reversed(old):
            for piece in block.pieces[:0:-1]:
                having[_value(piece, None)].append((block, piece))
        known = self.tokens
        strays = []
        for block, partner in edited:
            for piece in block.pieces[1:]:
                if not (found := having.get(value := _value(piece, known))):
                    continue
                if found[-1][0] is partner or (len(found) == 1 and piece.result):
                    self.pair(found.pop()[1], piece)
                elif own := [at for at in range(-min(len(found), 8), 0) if found[at][0] is partner]:
                    self.pair(found.pop(own[-1])[1], piece)
                else:
                    strays.append((value, piece))
        for value, piece in strays:
            if len(having[value]) == 1:
                self.pair(having[value].pop()[1], piece)

    def _by_place(
        self, old: Block, new: Block, taken: set[Piece], key: Callable[[Piece], str]
    ) -> None:
        """Pair those that are left, have the same key, and lie between the same neighbours."""
        partners = self.partners
        wanted = {key(piece) for piece in new.pieces if piece not in partners}
        if not wanted or not any(key(p) in wanted for p in old.pieces if p not in taken):
            return
        was: list[Hashable] = [piece if piece in taken else key(piece) for piece in old.pieces]
        now: list[Hashable] = [partners.get(piece) or key(piece) for piece in new.pieces]
        for i, j in common(was, now):
            a, b = old.pieces[i], new.pieces[j]
            # A name is better evidence than a place.
            if a not in taken and (a.result == b.result or HOLE in (a.result, b.result)):
                taken.add(a)
                self.pair(a, b)


def _value(piece: Piece, known: dict[str, str] | None) -> Hashable:
    """What tells an instruction from others. `known` translates one that has just been read."""
    if len(piece.result) > 1:
        return piece.result, piece.opcode
    if not (tokens := piece.tokens):
        return (piece.mask,)
    own = tokens[piece.result_at] if piece.result else ""
    # An instruction that is hoisted or sunk loses its location, and leaves its records behind.
    core, first = core_of(piece.mask)
    if known is None:
        return core, *[t for t in tokens[first:] if t[:1] == "%" and t != own]
    return core, *[known.get(t) for t in tokens[first:] if t[0] == "%" and t != own]
