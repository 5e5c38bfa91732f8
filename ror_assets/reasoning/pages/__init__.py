"""The run's report, and its plots."""
