"""The one run loop, which every task, arm and worker shares. Start reading at `loop.py`."""
