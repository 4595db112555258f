"""The settings under `[airflow]`."""

from typing import Any

from pydantic import Field

from emolex_tasks.config.section import Section

SMTP_NOTIFIER = "airflow.providers.smtp.notifications.smtp.SmtpNotifier"


class AirflowSettings(Section):
    """How the DAGs fit into an Airflow."""

    python: str | None = Field(None, description="The interpreter that runs the stages.")
    queue: str = Field("default", description="The queue of every task.")
    pool: str = Field("default_pool", description="The pool of every task.")
    retries: int = Field(3, ge=0, le=20, description="How often a task is retried after a transient error.")
    retry_seconds: float = Field(30, gt=0, le=86_400, description="The first retry's delay; it then doubles.")
    timeout_hours: float = Field(6, gt=0, le=720, description="A task that runs longer is stopped.")
    approval: bool = Field(False, description="A release becomes current only once approved in the UI.")
    notifier: str = Field(SMTP_NOTIFIER, description="The import path of an Airflow notifier.")
    notify: dict[str, Any] | None = Field(None, description="The notifier's arguments; none is sent without.")
    keep_days: int = Field(90, ge=1, le=36_500, description="How long task logs and run history are kept.")
