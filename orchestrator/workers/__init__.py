"""Who proposes edits."""
