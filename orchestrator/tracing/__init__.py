"""Turns the rows of a run into OpenTelemetry spans. `telemetry.py` imports it only when they are asked for."""
