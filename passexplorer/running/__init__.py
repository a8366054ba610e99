"""The functions that give a Trace: `run`, `record`, `read_trace` and `read_log`."""
