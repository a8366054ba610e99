"""The runner that is our own LLVM, which runs passes as opt and llc would."""

import dataclasses

from passexplorer.pipeline.plan import Plan
from passexplorer.runners.native import NativeRunner
from passexplorer.runners.planning import PlannedRun
from passexplorer.toolchains.commands import LLVM_MAJOR

BUILT_IN_NAME = f"built-in LLVM {LLVM_MAJOR}"


def _with_back_end_at(plan: Plan, level: str) -> Plan:
    """A plan whose back end, unless the user chose its level, is as the compiler's at a level."""
    codegen = plan.settings.codegen
    if not codegen or codegen.level is not None or level not in ("O0", "O1", "O3"):
        return plan
    codegen = dataclasses.replace(codegen, level=int(level[1]))
    return dataclasses.replace(plan, settings=plan.settings.replace(codegen=codegen))


class BuiltInRunner(NativeRunner):
    """Our own LLVM, in a worker."""

    @classmethod
    def for_run(cls, planned: PlannedRun, fallback_reason: str = "") -> "BuiltInRunner":
        """It takes every run, with as much of the compiler's command as opt and llc can be told."""
        build = planned.program.origin.build
        if build is None:
            return cls(planned, fallback_reason)
        plan = _with_back_end_at(planned.plan, planned.level)
        plan = dataclasses.replace(plan, carried=build.llvm_flags)
        return cls(dataclasses.replace(planned, plan=plan), fallback_reason)

    @property
    def name(self) -> str:
        """As in "built-in LLVM 22"."""
        return BUILT_IN_NAME

    def on_built_in_llvm(self) -> "BuiltInRunner":
        """This runner itself."""
        return self
