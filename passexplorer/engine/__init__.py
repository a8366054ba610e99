"""Worker processes and their limits: the only code that loads LLVM or Graphviz."""
