"""Learning words from the posts. The words that the starter knows are the training set."""
