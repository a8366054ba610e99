"""The machine to optimise for."""

from dataclasses import dataclass, field, fields
from typing import Any

from passexplorer.engine import llvm
from passexplorer.errors import PipelineError
from passexplorer.pipeline.labels import Label


def _part(title: str, help_text: str) -> Any:
    """Declares a field of Target, with its label."""
    return field(default=None, metadata={"label": Label("Machine", title, help_text)})


@dataclass(frozen=True)
class Target:
    """The machine to optimise for. What is left out stays as the program has it.

    `triple` is one that LLVM has a back end for, such as "aarch64-linux-gnu", or "host" for this
    machine and its CPU. `cpu`, such as "skylake-avx512", replaces the one that each function
    names. `features`, such as "+avx2,-fma", are added to the CPU's.
    """

    triple: str | None = _part("Architecture and system", "Such as aarch64-linux-gnu, or host.")
    cpu: str | None = _part("Processor", "Such as skylake-avx512, for every function.")
    features: str | None = _part("Extra features", "Added to the processor's, such as +avx2,-fma.")

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not isinstance(value, str):
                raise PipelineError(f"Target: {name} is text, not {value!r}.")
        for feature in self.features.split(",") if self.features else ():
            if not feature.strip().startswith(("+", "-")):
                raise PipelineError(f"Target: write the feature {feature!r} as '+{feature}'.")


TARGET_LABELS: dict[str, Label] = {part.name: part.metadata["label"] for part in fields(Target)}


def spelled_out(target: Target) -> tuple[str, str, str]:
    """Returns (triple, CPU, features), with "host" filled in and "" for what is not set."""
    triple = (target.triple or "").strip()
    cpu = (target.cpu or "").strip()
    if triple == "host":
        triple = llvm.host()[0]
        cpu = cpu or "host"
    if cpu in ("host", "native"):
        cpu = llvm.host()[1]
    return triple, cpu, (target.features or "").replace(" ", "")
