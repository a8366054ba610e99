"""All that is particular to one compiler or build tool: its commands, and how to run them."""
