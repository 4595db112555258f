"""Emotion lexicons from microblog posts. This package never imports Airflow."""
