"""The task that crawls one source."""

from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.providers.standard.triggers.temporal import DateTimeTrigger
from airflow.sdk import BaseOperator, Connection, Context
from airflow.sdk.exceptions import AirflowNotFoundException

from emolex_tasks.common.errors import UserError
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner import ingest
from emolex_tasks.runner.call import TransientError, call
from emolex_tasks.sources.crawl.credentials import credential_environment
from emolex_wiring.nights import days_of_run
from emolex_wiring.running import explained
from emolex_wiring.telling import tell

LONGEST_WAIT = timedelta(hours=12)  # a run that waits holds up the next night's


class CrawlOperator(BaseOperator):
    """At a rate limit the task is deferred: it waits in the triggerer, and holds no worker."""

    def __init__(self, *, source: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.source = source

    def execute(self, context: Context, event: Any = None) -> None:
        with explained():
            workspace = Workspace.at()
            credentials = credential_environment(workspace.settings, _find_connection, self.source)
            result = call(workspace, credentials, ingest.crawl, self.source, days_of_run())
            tell(result)
            if result.error:
                raise (TransientError if result.is_transient else UserError)(f"{self.source}: {result.error}")
            if result.resume_at:
                if result.resume_at - datetime.now(UTC) > LONGEST_WAIT:
                    raise UserError(
                        f"{self.source} allows no more requests until {result.resume_at:%F %R %Z}"
                    )
                self.defer(trigger=DateTimeTrigger(result.resume_at), method_name="execute")


def _find_connection(name: str) -> Connection | None:
    try:
        return Connection.get(name)
    except AirflowNotFoundException:
        return None
