"""Puts a loop's dump back into its function.

The dump has the loop, its preheader and its exits. The rest stays as it was last seen, though a
pass may have edited that too, but for the edges that the dump's lists of predecessors tell of.
"""

from collections import defaultdict
from collections.abc import Iterable

from passexplorer.ir import masks
from passexplorer.ir.dumps import Loop
from passexplorer.ir.masks import HOLE
from passexplorer.ir.names import name_of
from passexplorer.logs.block_matching import Partners, likeness
from passexplorer.logs.blocks import Block
from passexplorer.logs.functions import Function, Revision
from passexplorer.logs.instruction_matching import Matching


def _blocks(function: Function, loop: Loop, entry: str) -> list[Block]:
    text = "\n\n".join([*loop.preheader, *loop.blocks, *loop.exits])
    return function.recent.blocks_of(masks.labelled_blocks(text, entry))


def share_in(function: Function, loop: Loop) -> float:
    """How much of a loop's dump a function has already, from 0 to 1."""
    own = {piece.mask for block in function.blocks for piece in block.pieces}
    blocks = _blocks(function, loop, "%0")
    pieces = [p for block in blocks for p in block.split(is_machine_code=False)]
    return sum(piece.mask in own for piece in pieces) / len(pieces)


def _neighbours(pairs: Iterable[tuple[Block, Block]]) -> defaultdict[Block, list[Block]]:
    found = defaultdict(list)
    for a, b in pairs:
        found[a].append(b)
        found[b].append(a)
    return found


def _partners(function: Function, new: list[Block], members: list[Block]) -> Partners:
    """By name. Those with none are found from the likeliest, and from there along the edges."""
    old = {block.name: block for block in function.blocks}
    names = [block.operand for block in new]
    guesses = [old.get(function.tokens.get(name, name)) for name in names]
    if all(
        b.mask[0] != HOLE or (g and g.mask == b.mask) for b, g in zip(new, guesses, strict=True)
    ):
        return guesses
    guess, named = dict(zip(new, guesses, strict=True)), dict(zip(names, new, strict=True))
    found = {block: was for block, was in guess.items() if was and block.mask[0] != HOLE}
    if function.blocks[0] is guesses[0]:
        found[new[0]] = function.blocks[0]
    taken, is_member = set(found.values()), set(members)
    position = {block: at for at, block in enumerate(function.blocks)}

    def choose(block: Block, candidates: Iterable[Block]) -> bool:
        near = position.get(guess[block] or function.blocks[0], 0)
        offers = [
            (likeness(was, block), -abs(position[was] - near), position[was])
            for was in candidates
            if was not in taken and was.mask[0] == HOLE and position[was]
        ]
        # A new preheader is like any block that ends in a branch, and must not be taken for one.
        if offers and (best := max(offers))[0] > 0:
            was = function.blocks[best[2]]
            if block in is_member or best[0] > 0.5 or was.size <= block.size:
                taken.add(found.setdefault(block, was))
        return block in found

    if not is_member & found.keys():
        largest = max(members, key=lambda block: len(block.mask))
        lines = set(largest.mask.split("\n")[1:])
        choose(largest, (b for b in function.blocks if not lines.isdisjoint(b.mask.split("\n"))))
    by_id = {block.id: block for block in function.blocks}
    was_near = _neighbours((b, by_id[to]) for b in function.blocks for to, _ in b.edges)
    is_near = _neighbours(
        (block, named[to])
        for block in new
        for to, _ in masks.edges_of(block.split(is_machine_code=False)[-1].text)
        if to in named
    )
    queue = [*found]
    for block in queue:
        around = was_near[found[block]]
        for other in is_near[block]:
            if other not in found and other.mask[0] == HOLE:
                further = (b for each in around for b in was_near[each])
                queue += [other] * (choose(other, around) or choose(other, further))
    return [*map(found.get, new)]


def _match_outside(
    function: Function, new: list[Block], partners: Partners, matching: Matching
) -> None:
    """Find what the values stand for that the dump uses, and does not define."""
    pairs = [(b, p) for b, p in zip(new, partners, strict=True) if p and p.mask == b.mask]
    used = [(a.tokens, b.tokens) for a, b in pairs]
    used += [(a.tokens, b.tokens) for a, b in matching.partners.items() if a.mask == b.mask]
    tokens = matching.tokens
    own = {
        piece.tokens[piece.result_at]
        for block in new
        for piece in block.pieces
        if piece.result == HOLE
    }
    inside = {p.tokens[at] for p in partners if p for at in p.defined}
    taken = set(tokens.values())
    guesses = ((t, function.tokens.get(t, "")) for block in new for t in block.tokens)
    for printed, lasting in (*(pair for a, b in used for pair in zip(a, b, strict=True)), *guesses):
        is_open = printed not in tokens and printed not in own and printed[0] == "%"
        if is_open and lasting and lasting not in taken and lasting not in inside:
            tokens[printed] = lasting
            taken.add(lasting)


def _gone(old: list[Block], dumped: list[Block], members: set[int], listed: set[str]) -> set[int]:
    """The blocks that were on the way round the loop, and that the dump has no trace of."""
    by_id, shown = {block.id: block for block in old}, {block.id for block in dumped}
    reached = {to for block in dumped for to, _ in block.edges}
    queue = [to for each in members if each in by_id for to, _ in by_id[each].edges]
    suspects: dict[int, None] = {}
    for each in queue:
        if not (each in shown or each in reached or each in suspects or by_id[each].name in listed):
            suspects[each] = None
            queue += [to for to, _ in by_id[each].edges]
    gone: set[int] = set()
    for each in reversed(suspects):
        if any(to in members or to in gone for to, _ in by_id[each].edges):
            gone.add(each)
    return gone


def _in_order(old: list[Block], dumped: list[Block], gone: set[int]) -> list[Block]:
    """A new block goes after the one above it in the dump, or else before the one below."""
    known = {block.id for block in old}
    runs: dict[int, list[Block]] = {}
    run: list[Block] = []
    for block in dumped:
        if block.id in known:
            run = runs[block.id] = [] if runs else run
        run.append(block)
    blocks = [b for was in old if was.id not in gone for b in runs.get(was.id, [was])]
    return blocks if runs else blocks + run


def _relinked(block: Block, doubted: set[int], leads_to: list[int]) -> list[tuple[int, str]]:
    kept = [(to, word) for to, word in block.edges if to in leads_to or to not in doubted]
    known = {to for to, _ in kept}
    return kept + [(to, "") for to in dict.fromkeys(leads_to) if to not in known]


def splice(function: Function, loop: Loop) -> tuple[Revision, str, bool]:
    """Take in the dump. Also gives its header's name, and whether the loop's own blocks differ."""
    arguments = [token for token in function.header.tokens if token[:1] == "%"]
    new = _blocks(function, loop, f"%{len(arguments)}")
    first = len(loop.preheader)
    members = slice(first, first + len(loop.blocks))
    partners = _partners(function, new, new[members])
    known = {f"%{at}": token for at, token in enumerate(arguments)}
    matching, revision = Matching(known, is_machine_code=False), Revision()
    matching.match(filter(None, partners), new, partners, carries=True)
    _match_outside(function, new, partners, matching)
    dumped = function.kept(new, partners, matching, revision)
    header = name_of(dumped[first].name)
    values = {printed: t for printed, t in matching.tokens.items() if printed[0] == "%"}
    if dumped != partners:
        _replace(function, dumped, partners, members, revision)
    if revision.edits:
        function.is_exact, function.has_guessed_edges = False, True
        # How LLVM would number it now, as far as the log tells.
        defined = [*arguments, *(b.tokens[at] for b in function.blocks for at in b.defined)]
        function.tokens = {f"%{at}": token for at, token in enumerate(defined)}
    function.tokens.update(values)
    return revision, header, dumped[members] != partners[members]


def _replace(
    function: Function, dumped: list[Block], partners: Partners, loop: slice, revision: Revision
) -> None:
    old = function.blocks
    ids = {block.name: block.id for block in (*old, *dumped)}
    dumped = [
        block if block is partner and edges == block.edges else block.with_edges(edges)
        for block, partner in zip(dumped, partners, strict=True)
        for edges in [function.edges_of(block, ids)]
    ]
    leads_to = defaultdict(list)
    for block in dumped:
        for name in masks.predecessors_of(block.pieces[0].text):
            leads_to[name].append(block.id)
    shown = {block.id for block in dumped}
    gone = _gone(old, dumped, {block.id for block in dumped[loop]}, set(leads_to))
    blocks, unchanged, touched = _in_order(old, dumped, gone), set(old), shown | gone
    # Where a predecessor is not recognised, the edges that there were are the best guess.
    is_known = ids.keys() >= leads_to.keys()
    for at, block in enumerate(blocks):
        if block.id not in shown:
            own = leads_to.get(block.name, [])
            if own or any(to in touched for to, _ in block.edges):
                edges = _relinked(block, touched if is_known else gone, own)
                blocks[at] = block if edges == block.edges else block.with_edges(edges)
    function.replace(function.header, blocks, [b for b in blocks if b not in unchanged], revision)
