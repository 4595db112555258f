"""What an import did: every row read is stored, or dropped for a named reason."""

from collections import Counter
from dataclasses import asdict, dataclass, field, fields
from datetime import date
from typing import Any

from emolex_tasks.common.plurals import counted
from emolex_tasks.stages.ingest.crawl_log import describe_days

LOW_EMOTICON_SHARE = 0.05
NAMED_FILES = 5
_REASONS = {
    "duplicate": "as duplicates",
    "no_text": "with no text",
    "unreadable": "unreadable",
    "too_long": "too long",
    "other_language": "in other languages",
    "forgotten": "forgotten earlier",
}


@dataclass(frozen=True)
class SetAside:
    """A file from which nothing was stored. `reason` is a message that names the file."""

    file: str
    reason: str


@dataclass
class Account:
    """Figures that add up over files. Those about posts cover all that were usable, new or not."""

    files: int = 0
    read: int = 0
    stored: int = 0
    undated: int = 0
    reposts: int = 0
    with_emoticon: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    other_languages: Counter[str] = field(default_factory=Counter)
    days: list[date] = field(default_factory=list)  # the first and last local day of each batch
    rejects: list[str] = field(default_factory=list)  # the files that list rejected rows
    set_aside: list[SetAside] = field(default_factory=list)  # by this import
    empty: list[str] = field(default_factory=list)  # named files that have no rows
    waiting: list[str] = field(default_factory=list)  # files still being written

    def add(self, other: "Account") -> None:
        for item in fields(Account):
            setattr(self, item.name, getattr(self, item.name) + getattr(other, item.name))

    @property
    def emoticon_share(self) -> float | None:
        return round(self.with_emoticon / self.languages.total(), 4) if self.languages else None

    def as_json(self) -> dict[str, Any]:
        return {
            "read": self.read,
            "stored": self.stored,
            "dropped": dict(+self.dropped),
            "first_day": min(map(str, self.days), default=None),
            "last_day": max(map(str, self.days), default=None),
            "undated": self.undated,
            "reposts": self.reposts,
            "emoticon_share": self.emoticon_share,
            "languages": dict(self.languages.most_common()),
            "other_languages": dict(self.other_languages.most_common()),
            "files": self.files,
            "rejects": self.rejects,
            "set_aside": list(map(asdict, self.set_aside)),
            "empty": self.empty,
            "waiting": self.waiting,
        }


@dataclass(kw_only=True)
class Night(Account):
    """What a run over the inbox and the archive did."""

    still_set_aside: list[SetAside]  # by earlier runs, and not mended since
    has_archive: bool  # whether the archive holds any file
    days_without_file: list[date]  # of the days that were asked for
    days_stored_before: list[date]  # their files were taken by an earlier run
    files_without_day: list[str]  # in the archive, where no run will take them


def describe_account(account: Account) -> list[str]:
    """A few lines for a terminal or a task's log."""
    lines = []
    if account.files:
        dropped = [f"{count:,} {_REASONS[reason]}" for reason, count in (+account.dropped).items()]
        lines.append(
            f"Read {counted(account.read, 'row')} from {counted(account.files, 'file')}: "
            f"stored {account.stored:,}{', dropped ' if dropped else ''}{', '.join(dropped)}."
        )
    if (share := account.emoticon_share) is not None:
        span = f"dated {min(account.days)} to {max(account.days)}, " if account.days else ""
        lines.append(
            f"Posts: {_counts(account.languages)}; {span}{account.undated:,} undated; "
            f"{share:.1%} have an emoticon or emoji."
        )
        if share < LOW_EMOTICON_SHARE and account.languages.most_common(1)[0][0] == "zh":
            lines.append(
                "That share is low: most Weibo crawlers strip emoticons (see docs/getting-posts-in.md). "
                "A lexicon from these posts will lean on seed words and emoji."
            )
    if account.other_languages:
        lines.append(f"No language pack for: {_counts(account.other_languages, 5)}.")
    if account.dropped["forgotten"]:
        lines.append("Forgotten posts come back only with `emolex ingest --restore FILE`.")
    if account.empty:
        lines.append(f"No rows in: {some_of(account.empty)}")
    lines += [f"Rejected rows, by line and cause: {path}" for path in account.rejects]
    lines += [f"Set aside: {problem.reason}" for problem in account.set_aside]
    lines += [f"Still being written, left for the next run: {path}" for path in account.waiting]
    return lines or ["No new files."]


def describe_night(night: Night) -> list[str]:
    lines = describe_account(night)
    lines += [f"Still set aside: {problem.reason}" for problem in night.still_set_aside]
    if night.days_stored_before:
        lines.append(f"Already stored from the archive: {describe_days(night.days_stored_before)}.")
    if night.has_archive and night.days_without_file:
        lines.append(describe_missing_days(night.days_without_file))
    if night.files_without_day:
        lines.append(describe_files_without_day(night.files_without_day))
    return lines


def describe_missing_days(days: list[date]) -> str:
    return f"The archive has no file for {describe_days(days)}."


def describe_files_without_day(files: list[str]) -> str:
    return f"No day in the name, so never read: {some_of(files)}. Name them like 2020-03-01.csv, or use the inbox."


def _counts(counts: Counter[str], most: int | None = None) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common(most))


def some_of(files: list[str]) -> str:
    more = len(files) - NAMED_FILES
    return ", ".join(files[:NAMED_FILES]) + (f" and {more:,} more" if more > 0 else "")
