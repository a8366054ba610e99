"""Fetches conda-forge's programs into the cache folder that LLVM is in."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "native"))
import find_llvm


def prefix(name: str, *packages: str) -> Path:
    """Returns the cached folder `name` that has these packages, and fetches them the first time."""
    fetched = find_llvm.fetch(find_llvm.cache_prefix().with_name(name), packages, name)
    if fetched is None:
        sys.exit(f"{name} comes from conda-forge, so put micromamba, mamba or conda on PATH.")
    return fetched


def llvm() -> Path:
    """Returns the folder of conda-forge's LLVM and clang, even where the system has its own."""
    return prefix(find_llvm.cache_prefix().name, *find_llvm.CONDA_PACKAGES)


def python(version: str) -> Path:
    """Returns the folder of conda-forge's Python of this version, with pip."""
    return prefix(f"python-{version}", f"python={version}", "pip")
