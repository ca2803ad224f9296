"""The gate "still works": what worked in a fresh clone of the base works in a fresh clone of the head."""

STILL_WORKS = "still works"
