"""`px.unblock`: finds what a run missed, and tries changes to the program until LLVM does it."""
