"""Who runs the passes of a trace: our own LLVM, the user's compiler, a log or a saved file."""
