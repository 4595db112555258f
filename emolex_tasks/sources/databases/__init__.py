"""Posts in SQL databases, read through SQLAlchemy."""
