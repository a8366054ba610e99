"""The SelectionDAGs of one function, step by step: as data, as a trace, and as graphs."""
