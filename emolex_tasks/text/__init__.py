"""Cleaning, emoticons, segmentation and negation, driven by a data pack per language."""
