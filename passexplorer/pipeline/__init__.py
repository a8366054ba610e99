"""What to run: the registry of passes, pipeline text, knobs, flags and targets."""
