"""The stages that bring posts into the corpus."""
