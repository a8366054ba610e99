"""The options of the `passexplorer` command, and its subcommands `lab` and `report`."""
