"""What became of the topics between two folders."""

from contextlib import closing
from pathlib import Path
from typing import Any

from secalign.database.topic_file import TopicFile


def moved_share(old: Path, new: Path) -> float:
    """Of the uses that had a topic, those whose title is now in another, or in none."""
    sql = """SELECT total(o.uses * (n.topic IS NOT o.topic)) / max(total(o.uses), 1)
             FROM _members AS o LEFT JOIN new._members AS n USING (wiki, folded)"""
    with closing(TopicFile(old)) as topics:
        topics.one("ATTACH ? AS new", f"{new.resolve().as_uri()}?mode=ro")
        return topics.one(sql)


def topic_changes(old: Path, new: Path, examples: float) -> dict[str, Any]:
    """The merges and splits that only the new file records, the largest first."""
    with closing(TopicFile(old)) as before, closing(TopicFile(new)) as after:
        known, now = (
            {tuple(row) for row in f.query("SELECT * FROM changes")} for f in (before, after)
        )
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
    return {"moved_share": moved_share(old, new), **counts, "changes": shown}


def _brief(topics: TopicFile, number: int) -> dict[str, Any]:
    name = topics.one("SELECT title FROM titles WHERE topic = ? ORDER BY uses DESC, wiki", number)
    return {
        "id": number,
        "name": name,
        "uses": topics.one("SELECT uses FROM topics WHERE id = ?", number) or 0,
    }
