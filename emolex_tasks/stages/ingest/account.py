"""The account of an import: every row read is stored, or dropped for a named reason."""

from collections import Counter
from dataclasses import dataclass, field, fields
from typing import Any

from emolex_tasks.common.plurals import counted

LOW_EMOTICON_SHARE = 0.05
_REASONS = {
    "duplicate": "as duplicates",
    "no_text": "with no text",
    "unreadable": "unreadable",
    "too_long": "too long",
    "other_language": "in other languages",
    "forgotten": "forgotten earlier",
}

Account = dict[str, Any]


@dataclass
class Tally:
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
    days: list[str] = field(default_factory=list)  # the first and last local day of each batch
    rejects: list[str] = field(default_factory=list)  # the rejects files
    set_aside: list[dict[str, str]] = field(default_factory=list)  # file and reason
    waiting: list[str] = field(default_factory=list)  # files still being written

    def add(self, other: "Tally") -> None:
        for item in fields(self):
            setattr(self, item.name, getattr(self, item.name) + getattr(other, item.name))

    def account(self) -> Account:
        usable = self.languages.total()
        return {
            "read": self.read,
            "stored": self.stored,
            "dropped": dict(+self.dropped),
            "first_day": min(self.days, default=None),
            "last_day": max(self.days, default=None),
            "undated": self.undated,
            "reposts": self.reposts,
            "emoticon_share": round(self.with_emoticon / usable, 4) if usable else None,
            "languages": dict(self.languages.most_common()),
            "other_languages": dict(self.other_languages.most_common()),
            "files": self.files,
            "rejects": self.rejects,
            "set_aside": self.set_aside,
            "waiting": self.waiting,
        }


def describe_account(account: Account) -> list[str]:
    """A few lines for a terminal or a task's log."""
    lines = []
    if account["files"]:
        dropped = [f"{count:,} {_REASONS[reason]}" for reason, count in account["dropped"].items()]
        lines.append(
            f"Read {counted(account['read'], 'row')} from {counted(account['files'], 'file')}: "
            f"stored {account['stored']:,}{', dropped ' if dropped else ''}{', '.join(dropped)}."
        )
    if account["languages"]:
        languages = ", ".join(f"{lang} {count:,}" for lang, count in account["languages"].items())
        span = f"dated {account['first_day']} to {account['last_day']}, " if account["first_day"] else ""
        lines.append(
            f"Posts: {languages}; {span}{account['undated']:,} undated; "
            f"{account['emoticon_share']:.1%} have an emoticon or emoji."
        )
        if account["emoticon_share"] < LOW_EMOTICON_SHARE and "zh" in account["languages"]:
            lines.append(
                "That share is low: most Weibo crawlers strip emoticons (see docs/getting-posts-in.md). "
                "A lexicon from these posts will lean on seed words and emoji."
            )
    if others := list(account["other_languages"].items())[:5]:
        lines.append(f"No language pack for: {', '.join(f'{lang} {count:,}' for lang, count in others)}.")
    lines += [f"Rejected rows, by line and cause: {path}" for path in account["rejects"]]
    lines += [f"Set aside: {problem['reason']}" for problem in account["set_aside"]]
    lines += [f"Still being written, left for the next run: {path}" for path in account["waiting"]]
    return lines or ["No new files."]
