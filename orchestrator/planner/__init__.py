"""What there is to migrate, and in which order. It reads a tree and writes nothing."""
