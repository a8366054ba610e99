"""Running a pipeline, and the Trace, Steps, Snapshots and Diffs that come of it."""
