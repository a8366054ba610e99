"""A run as plain data: the log's schema, TraceData, and the module at any version of it."""
