"""How a task runs its stage, and how it fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from airflow.sdk import RetryDecision, RetryPolicy, get_current_context
from airflow.sdk.exceptions import AirflowSkipException, AirflowTaskTimeout

from emolex_tasks.common.errors import UserError, describe
from emolex_tasks.config.workspace import Workspace
from emolex_tasks.runner.call import Arguments, Result, Stage, TransientError, call
from emolex_tasks.runner.messages import Report
from emolex_wiring.settings import SETTINGS
from emolex_wiring.telling import notify_of_failure, tell


class Failure(SystemExit):
    """Ends a task with a known cause. Airflow logs a traceback for any exception but a `SystemExit`."""

    def __init__(self, cause: str, *, is_transient: bool = False) -> None:
        super().__init__(cause)
        self.is_transient = is_transient


class RetryIfTransient(RetryPolicy):
    """Airflow shows a decision's reason at the end of the log, and at the top of the task's page."""

    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Any = None
    ) -> RetryDecision:
        if not isinstance(exception, Failure):
            return RetryDecision.default()
        return (RetryDecision.retry if exception.is_transient else RetryDecision.fail)(reason=str(exception))


DEFAULT_ARGS = {
    "owner": "emolex",
    "queue": SETTINGS.airflow.queue,
    "pool": SETTINGS.airflow.pool,
    "weight_rule": "absolute",
    "execution_timeout": timedelta(hours=SETTINGS.airflow.timeout_hours),
    "retries": SETTINGS.airflow.retries,
    "retry_delay": timedelta(seconds=SETTINGS.airflow.retry_seconds),
    "retry_exponential_backoff": 2.0,
    "retry_policy": RetryIfTransient(),
    "on_failure_callback": notify_of_failure,
    "show_return_value_in_logs": False,
}


@contextmanager
def explained() -> Iterator[None]:
    """Around a task's work: a known error fails the task with its cause, which also goes in the run's note."""
    try:
        yield
    except UserError as error:
        failure = Failure(describe(error))
    except TransientError as error:
        failure = Failure(str(error), is_transient=True)
    except AirflowTaskTimeout:  # not retried, which would hold up the next night too
        hours = SETTINGS.airflow.timeout_hours
        failure = Failure(
            f"it was stopped after {hours:g} hours; raise `timeout_hours` under [airflow] for more"
        )
    except AirflowSkipException:
        raise
    except Exception as error:
        _tell_failure(f"{type(error).__name__}: {error}")
        raise
    else:
        return
    _tell_failure(str(failure))
    raise failure


def _tell_failure(cause: str) -> None:
    name = get_current_context()["ti"].task_id.rpartition(".")[2]
    tell(Report(lines=[cause], alerts=[f"{name} failed: {cause}"]))


def run_stage(
    function: Stage[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call a function of `emolex_tasks.runner` in a process of its own, and tell what it did."""
    result = call(Workspace.at(), {}, function, *args, **kwargs)
    tell(result)
    return result
