"""The slice store, and counts over it."""
