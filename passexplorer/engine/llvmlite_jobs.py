"""Runs Numba's refprune pass, which only llvmlite has. Only a worker imports this."""

import llvmlite.binding as llvmlite

_SUBPASSES = {"per-bb": 1, "diamond": 2, "fanout": 4, "fanout-raise": 8}


def host_machine() -> llvmlite.TargetMachine:
    """A target machine for this computer, which generates code with no optimisation."""
    llvmlite.initialize_native_target()
    llvmlite.initialize_native_asmprinter()
    llvmlite.initialize_native_asmparser()
    target = llvmlite.Target.from_triple(llvmlite.get_process_triple())
    return target.create_target_machine(opt=0, jit=True)


def run(manager: llvmlite.ModulePassManager, module: llvmlite.ModuleRef) -> None:
    """Run a pass manager. It cannot be used again."""
    tuning = llvmlite.create_pipeline_tuning_options()
    manager.run(module, llvmlite.create_pass_builder(host_machine(), tuning))


def refprune(ir: str, parameters: str) -> str:
    """Remove the reference counts that cancel out, and print how many each rule removed.

    If `parameters` names subpasses, only those run. A subpass named with "no-" is left out.
    """
    words = parameters.split(";")
    wanted = [name for name in _SUBPASSES if name in words] or _SUBPASSES
    flags = sum(_SUBPASSES[name] for name in wanted if f"no-{name}" not in words)
    limit = next((int(word.partition("=")[2]) for word in words if "=" in word), 1000)
    module, manager = llvmlite.parse_assembly(ir), llvmlite.create_new_module_pass_manager()
    manager.add_refprune_pass(flags, limit)
    before = llvmlite.dump_refprune_stats()
    run(manager, module)
    counts = zip(_SUBPASSES, llvmlite.dump_refprune_stats() - before, strict=True)
    print("Pruned:", ", ".join(f"{name} {count}" for name, count in counts), flush=True)
    return str(module)
