"""What to run: the settings, the registry of passes, pipeline text, knobs, flags and targets."""
