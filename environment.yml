# JupyterLab, clang and the course, for conda, JupyterHub and Binder. See docs/reference/installing.md.
name: passexplorer
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - jupyterlab>=4.2
  - clang=22
  - clangxx=22
  - lld=22
  # Its wheel would want GLib and X11's libraries from the system, which a server may lack.
  - pygraphviz>=2
  # These build passexplorer, and the course's pass in C++.
  - llvmdev=22
  - cxx-compiler
  - zlib
  - zstd-static
  - pip
  - pip:
      - .[numba]
