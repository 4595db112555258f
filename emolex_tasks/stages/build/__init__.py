"""The stages that turn the corpus into a release."""
