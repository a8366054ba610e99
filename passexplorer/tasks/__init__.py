"""Background work: its threads, its cancellation, its progress and its messages."""
