"""All that is particular to one compiler or build tool: its commands, and how to run them.

    CommandLine --Toolchain--> Compilation --front_end.py--> IR, FrontEndOutput
                                           --logs.py-------> a log of dumps

Start at toolchain.py for the interface, and at table.py for the list of toolchains. Nothing here
knows of Programs, runners or traces, and nothing above knows one compiler from another.
"""
