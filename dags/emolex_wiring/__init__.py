"""What the two DAGs share."""
