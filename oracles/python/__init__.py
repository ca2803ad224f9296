"""The gates that judge a typed Python tree. Start at `judge.py`."""
