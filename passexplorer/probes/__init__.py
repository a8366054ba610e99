"""The questions about a trace that need LLVM to answer them."""
