"""The search for a proof or a counterexample. It runs only in a worker, and starts at job.py."""
