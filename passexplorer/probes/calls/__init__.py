"""Runs a function of the IR at a step, with arguments from Python."""
