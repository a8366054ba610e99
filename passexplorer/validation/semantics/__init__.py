"""What LLVM's IR means, as terms. It knows nothing of solvers, or of how a proof is found.

`pair.py` sets up two functions over the same inputs, `execution.py` executes one instruction by
`table.py`, and `refinement.py` says when the target does what the source may.
`confirming/` runs both functions on given inputs, through the same table.

Every approximation has a direction. For a proof, the source may be given less undefined behaviour
than it has, and the target never is. What cannot be modelled is an uninterpreted function that is
the same on both sides, so the true meaning is one of its interpretations. Each such place calls
`Environment.approximate`, which stops a run that is meant to confirm a difference.
"""
