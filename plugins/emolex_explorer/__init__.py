"""The lexicon explorer, as an Airflow plugin."""
