"""Finds which stage makes two runs differ, by giving the IR of one to the compiler of the other."""
