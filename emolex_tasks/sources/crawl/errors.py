"""The ways in which fetching from a source fails.

A message never quotes a URL or a service's reply, since either can hold a credential.
"""

from emolex_tasks.common.errors import UserError


class PermanentError(UserError):
    """The source cannot be read until the user acts."""


class BadQuery(PermanentError):
    """The service rejects this query, but may answer others."""


class TransientError(Exception):
    """Trying again may work."""


class RateLimited(Exception):
    """The source must not be called before `until`, in Unix seconds."""

    def __init__(self, until: float) -> None:
        self.until = until
