"""Asking in the UI whether a release should become current."""

from datetime import timedelta

from airflow.providers.standard.operators.hitl import request_input
from airflow.sdk import get_current_context

from emolex_tasks.runner.messages import Release, Review
from emolex_tasks.runner.notes import plain
from emolex_wiring.links import explorer_url
from emolex_wiring.telling import notify

# Less than a day, so that an unanswered request does not hold up the next night's build.
APPROVAL_HOURS = 20
UNDO = "To be asked again, clear this task or trigger emolex_build."


def refusal_of(release: Release, review: Review) -> str | None:
    """None if it is approved. The task stops here, and runs again from its start once there is an answer."""
    context, subject = get_current_context(), f"Make {release.lang} release {release.version} current?"
    summary = " ".join(f"{name}: {new} (current: {old})." for name, new, old in review.figures)
    answer = request_input(
        subject=subject,
        body=_request(release, review),
        options=["Approve", "Reject"],
        defaults="Reject",
        timeout=timedelta(hours=APPROVAL_HOURS),
        notifiers=[lambda _: notify(context, subject, summary)],  # type: ignore[list-item]
    )
    if answer["chosen_options"] == ["Approve"]:
        return None
    return "nobody approved it in time" if answer["timedout"] else "it was rejected in Airflow"


def _request(release: Release, review: Review) -> str:
    compare = explorer_url(
        "compare", lang=release.lang, release=release.version, old=review.current or "starter"
    )
    rows = [
        ("", f"New: {release.version}", f"Current: {review.current or 'none'}"),
        ("---",) * 3,
        *review.figures,
    ]
    words = [f"- {plain(emotion)}: {plain(', '.join(words))}" for emotion, words in review.new_words.items()]
    return "\n".join(
        [
            *(f"| {' | '.join(map(plain, row))} |" for row in rows),
            "\n**New words**\n",
            *(words or ["None."]),
            f"\n[Compare the two in the explorer]({compare})\n",
            f"With no answer in {APPROVAL_HOURS} hours it is rejected. A rejected release is kept. {UNDO}",
        ]
    )
