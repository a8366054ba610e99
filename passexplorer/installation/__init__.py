"""Checks that passexplorer and the programs that it uses are installed and work."""
