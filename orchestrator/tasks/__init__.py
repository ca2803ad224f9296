"""What a migration means: its scope, its shared files and its gates."""
