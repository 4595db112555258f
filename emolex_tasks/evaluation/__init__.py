"""Metrics, labelled sets and reference lexicons."""
