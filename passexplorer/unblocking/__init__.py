"""`px.unblock`: finds the changes that let LLVM do what it missed."""
