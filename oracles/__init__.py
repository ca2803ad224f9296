"""Gates that judge a tree. They need no run and no store."""
