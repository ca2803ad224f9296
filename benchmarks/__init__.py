"""Runs stepstone and ts-migrate side by side on a folder of repositories. See docs/benchmark.md."""
