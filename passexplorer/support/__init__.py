"""Small helpers that know nothing of LLVM: files, HTML, shell words and DataFrames."""
