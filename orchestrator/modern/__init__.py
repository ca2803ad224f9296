"""`--modern`: rewrites the JavaScript in commits of their own, before the run migrates it."""
