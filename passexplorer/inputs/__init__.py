"""Files, source text and llvmlite modules, made into Programs."""
