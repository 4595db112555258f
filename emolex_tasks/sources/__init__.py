"""Files and crawlers, each yielding batches of the one post schema."""
