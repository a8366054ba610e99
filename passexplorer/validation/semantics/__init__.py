"""What LLVM's IR means, as terms. It knows nothing of solvers, or of how a proof is found.

`pair.py` sets up two functions over the same inputs, `execution.py` executes one instruction by
`table.py`, and `refinement.py` says when the target does what the source may.
`confirming/` runs both functions on given inputs, through the same table.

Every approximation has a direction. For a proof, the source may be given less undefined behaviour
than it has, and the target never is. What cannot be modelled is an uninterpreted function that is
the same on both sides, so the true meaning is one of its interpretations. Each such place calls
`Environment.approximate`, which stops a run that is meant to confirm a difference.

| Word | Meaning |
|---|---|
| side | the source or the target |
| object | an alloca, a global or a heap block; its number is the provenance of its pointers |
| part | a piece of the state of memory that has its own term, such as one alloca's contents |
| event | what the outside world can see: a call, or a volatile or atomic access |
| world | how many events there have been, which alone decides what the next one gives |
| root | the alloca, parameter or global on which a pointer is based |
| tainted | undef, or computed from undef |
| token | a term that is only ever compared for equality |
| promise | what an attribute or metadata asserts; an instruction that may break one takes a risk |
"""
