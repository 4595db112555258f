"""What each Airflow task does, run in a process of its own because process pools fail inside Celery workers."""
