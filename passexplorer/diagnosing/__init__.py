"""`project.diagnose`: why does a program fail only when it is optimised, and whose fault is it?"""
