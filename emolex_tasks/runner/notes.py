"""The note that tells, in Airflow's UI, what a run did. The UI renders it as Markdown."""

import re

HEADING = "**This run**"
MOST_CHARACTERS = 1000  # Airflow's limit
LONGEST_LINE = 300
LEFT_OUT = "- and {:,} more in the tasks' logs"


def plain(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return re.sub(r"[\\`*\[\]<>|~$&#]|(?<!\w)_|_(?!\w)|:(?=//)", r"\\\g<0>", " ".join(text.split()))


def run_note(before: str | None, lines: list[str], status_url: str) -> str:
    """As many of `lines` as fit, under whatever a person wrote in the note `before`."""
    own = (before or "").partition(HEADING)[0].strip()
    parts = [f"{own}\n\n" * bool(own) + f"{HEADING} ([workspace status]({status_url}))\n"]
    lines = list(dict.fromkeys(lines))
    room = MOST_CHARACTERS - len(parts[0]) - len(LEFT_OUT.format(len(lines))) - 1
    if room < 0:
        return own
    for shown, line in enumerate(lines):
        item = f"- {plain(line[:LONGEST_LINE])}{'…' * (len(line) > LONGEST_LINE)}"
        if (room := room - len(item) - 1) < 0:
            parts.append(LEFT_OUT.format(len(lines) - shown))
            break
        parts.append(item)
    return "\n".join(parts)
