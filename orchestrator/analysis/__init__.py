"""Run health: pure functions from a run's record to figures. Start at `health.py`."""
