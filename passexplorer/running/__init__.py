"""Runs a pipeline in our own LLVM, and runs it again for whatever the recording does not hold."""
