"""Background work: its threads, its cancellation, its progress and its messages.

This is the only folder that starts a thread, or that sends a message through the kernel. It knows
nothing of LLVM, traces or widgets, and it replaces no part of the kernel.
"""
