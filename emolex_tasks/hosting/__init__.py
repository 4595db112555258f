"""Running an Airflow for a workspace, through its command line and REST API. Airflow is never imported."""
