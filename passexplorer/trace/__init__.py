"""The Trace, Steps and Snapshots through which users see a recording."""
