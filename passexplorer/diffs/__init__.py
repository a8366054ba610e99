"""What differs between two states of a module, as text and as graphs, and between two runs."""
