"""Helpers that know nothing about emotions: errors, atomic files, arrays, processes and threads."""
