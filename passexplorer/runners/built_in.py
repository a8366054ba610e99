"""The runner that is our own LLVM, which runs passes as opt and llc would."""

import dataclasses

from passexplorer.pipeline.plan import Plan
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.planning import PlannedRun
from passexplorer.toolchains.hosting import refuse_newer_llvm
from passexplorer.toolchains.installed import LLVM_MAJOR

BUILT_IN_NAME = f"built-in LLVM {LLVM_MAJOR}"


def _with_back_end_at(plan: Plan, level: str) -> Plan:
    """Return a plan whose back end runs at the compiler's level, unless the user chose one."""
    codegen = plan.settings.codegen
    if not codegen or codegen.level is not None or level not in ("O0", "O1", "O3"):
        return plan
    codegen = dataclasses.replace(codegen, level=int(level[1]))
    return dataclasses.replace(plan, settings=plan.settings.replace(codegen=codegen))


class BuiltInRunner(NativeRunner):
    """Our own LLVM, in a worker."""

    @classmethod
    def for_run(cls, planned: PlannedRun, fallback_reason: str = "") -> "BuiltInRunner":
        """Return the runner of any run, with all of the command that opt and llc can be told."""
        carried = planned.program.origin.saved_llvm_flags
        if front_end := planned.program.front_end:
            refuse_newer_llvm(front_end.compilation)
            carried = front_end.llvm_flags
        plan = _with_back_end_at(planned.plan, planned.level)
        plan = dataclasses.replace(plan, carried=carried)
        return cls(dataclasses.replace(planned, plan=plan), fallback_reason)

    @property
    def name(self) -> str:
        """The name of our own LLVM, "built-in LLVM 22"."""
        return BUILT_IN_NAME

    def on_built_in_llvm(self) -> "BuiltInRunner":
        """Return this runner itself, which is on our own LLVM already."""
        return self
