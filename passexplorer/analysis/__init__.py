"""What can be worked out from a recording: its tables, graphs and the life of each instruction."""
