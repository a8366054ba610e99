"""Copies a lecturer's folder for students, without its solutions."""
