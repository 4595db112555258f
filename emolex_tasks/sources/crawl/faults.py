"""How asking a service can go wrong.

A message never quotes a URL, a reply's text or another exception: each can hold a credential.
"""

from emolex_tasks.common.errors import UserError


class Refused(UserError):
    """The source cannot go on until the user acts."""


class BadQuery(Refused):
    """The service will not answer this query, but may answer others."""


class Passing(Exception):
    """Asking again may work."""


class MustWait(Exception):
    """The service is not to be asked before `until`, in Unix seconds."""

    def __init__(self, until: float) -> None:
        self.until = until
