"""Lexicons: scoring, releases, exports and the report."""
