"""Published lexicons: the store, exports and the report."""
