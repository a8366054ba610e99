"""Graphs as tables, DOT and pictures."""
