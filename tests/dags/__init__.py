"""The tests here share one running Airflow. Each leaves the settings as it found them."""
