"""What each Airflow task does, run in a process of its own because process pools fail inside Celery workers.

The DAG files import these modules and have only Airflow's libraries, so each function imports its own stage.
"""
