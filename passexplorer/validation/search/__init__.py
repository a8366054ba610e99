"""The search for a proof or a counterexample. It runs only in a worker, and starts at job.py.

The source is the function before the change, and the target is the function after it. A walk
executes one of them on terms, along all its paths at once. `where` is always a path condition.

A turn is one iteration of a loop. A loop is either unrolled or cut. A cut replaces all that the
loop changes by arbitrary values at one block, so that one turn stands for every turn. A link says
how something that the source carries round a loop follows from the target's state.
"""
