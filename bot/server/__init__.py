"""The long-running process: its jobs, its web routes, its logs and its metrics."""
