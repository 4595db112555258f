"""The failures that a user can put right."""

import errno


class UserError(Exception):
    """Bad input or settings. The message is one line with the cause; trying again will not help."""


class TooFewPosts(UserError):
    """One language cannot be built yet. The other languages of the same run go on."""


REMEDIES = {
    errno.ENOSPC: "free some disk space and run it again",
    errno.EDQUOT: "free some disk space and run it again",
    errno.EFBIG: "raise the limit on file size and run it again",
    errno.EACCES: "give this user access to it, or choose another folder",
    errno.EROFS: "make it writable, or choose another folder",
}


def describe(error: UserError | OSError) -> str:
    """One line that names the cause and, where there is one, the file and the remedy."""
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        remedy = f"; {REMEDIES[error.errno]}" if error.errno in REMEDIES else ""
        return f"{where}{error.strerror}{remedy}"
    return " ".join(str(error).splitlines())
