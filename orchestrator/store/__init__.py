"""The record of every run in a repository. It is the truth: commits and workspaces are derived from it."""
