"""What Numba adds to the registry: its pipeline, and its own pass."""

import re

from passexplorer.errors import PipelineError, did_you_mean
from passexplorer.pipeline.syntax import Element

# Numba simplifies each function, inlines cheaply so that more counts cancel, and then optimises.
PIPELINE = (
    "function(function-simplification<O3>),refprune,default<O0>,"
    "function(loop(loop-rotate),instcombine<no-verify-fixpoint>,jump-threading),refprune,"
    "default<O3>,refprune"
)
REFPRUNE_PARAMETERS = (
    "per-bb;no-per-bb;diamond;no-diamond;fanout;no-fanout;fanout-raise;no-fanout-raise;"
    "subgraph-limit=N"
)


def check_refprune(element: Element) -> None:
    """Raises `PipelineError` if the element has a parameter that refprune does not take."""
    allowed = REFPRUNE_PARAMETERS.split(";")
    for word in element.parameters:
        if re.sub(r"=\d{1,9}$", "=N", word) not in allowed or word.endswith("=N"):
            raise PipelineError(
                f"refprune has no parameter {word!r}.{did_you_mean(word, allowed)} "
                f"It takes <{REFPRUNE_PARAMETERS}>."
            )
