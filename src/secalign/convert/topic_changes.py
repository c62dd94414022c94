"""What became of the topics between two folders."""

from typing import Any

from secalign.release.topic_file import TopicFile


def moved_share(old: TopicFile, new: TopicFile) -> float:
    """Of the uses that had a topic, those whose title is now in another, or in none."""
    moved = total = 0
    sql = "SELECT folded, topic, uses FROM _members WHERE wiki = ?"
    for wiki in old.wikis:
        now = {(key, topic) for key, topic, _ in new.query(sql, wiki)}
        for key, topic, uses in old.query(sql, wiki):
            moved, total = moved + uses * ((key, topic) not in now), total + uses
    return moved / max(total, 1)


def topic_changes(before: TopicFile, after: TopicFile, examples: float) -> dict[str, Any]:
    """The merges and splits that only the new file records, the largest first."""
    known, now = ({tuple(row) for row in f.query("SELECT * FROM changes")} for f in (before, after))
    changes = [
        {
            "kind": kind,
            "snapshot": month,
            "topic": _brief(before, one),
            "other": _brief(after, other),
        }
        for month, kind, one, other in sorted(now - known)
    ]
    changes.sort(key=lambda change: -min(change[side]["uses"] for side in ("topic", "other")))
    counts = {kind: sum(one["kind"] == kind for one in changes) for kind in ("merged", "split")}
    shown = changes[: int(min(examples, len(changes)))]
    return {"moved_share": moved_share(before, after), **counts, "changes": shown}


def _brief(topics: TopicFile, number: int) -> dict[str, Any]:
    name = topics.one("SELECT title FROM titles WHERE topic = ? ORDER BY uses DESC, wiki", number)
    return {
        "id": number,
        "name": name,
        "uses": topics.one("SELECT uses FROM topics WHERE id = ?", number) or 0,
    }
