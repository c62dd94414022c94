"""The corrections that a folder keeps, from one export to the next.

They have a file of their own, so that they outlast a damaged database or a failed export.
"""

import json
from collections import defaultdict
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from secalign.corrections.verdicts import (
    Correction,
    Corrections,
    TopicVerdict,
    newest_first,
    overriding,
)
from secalign.database.manifest import PRIVATE
from secalign.database.reader import Database
from secalign.database.topic_file import TOPICS, TopicFile
from secalign.errors import SecalignError

NAME, FORMAT_VERSION = "corrections/kept.json", 1


def kept_corrections(folder: Path, sources: Collection[str]) -> Corrections:
    """For a direction that the file lacks, those in its source wiki's database."""
    return _in_databases(folder, sources) | _read(folder / NAME)[0]


def kept_topic_verdicts(folder: Path) -> list[TopicVerdict]:
    if (folder / NAME).exists():
        return _read(folder / NAME)[1]
    with suppress(SecalignError, FileNotFoundError), closing(TopicFile(folder / TOPICS)) as topics:
        return topics.verdicts()
    return []


def with_new(kept: Corrections, new: Corrections) -> Corrections:
    return kept | {wikis: overriding(new[wikis], kept.get(wikis, ()), wikis) for wikis in new}


def keep(folder: Path, sources: Collection[str], new: Corrections, on_topics: Corrections) -> None:
    """A direction whose corrections were all withdrawn stays in the file, without any."""
    (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
    with FileLock(folder / PRIVATE / "corrections.lock"):
        standing = with_new(kept_corrections(folder, {*sources, *(pair[0] for pair in new)}), new)
        rows = {wikis: [one[:3] for one in standing[wikis]] for wikis in sorted(standing)}
        topical, (before, topical_before) = (
            newest_first(on_topics, kept_topic_verdicts(folder)),
            _read(folder / NAME),
        )
        if (rows, topical) != (
            {w: [one[:3] for one in old] for w, old in before.items()},
            topical_before,
        ):
            directions = {"-".join(wikis): found for wikis, found in rows.items()}
            content = {"format": FORMAT_VERSION, "directions": directions, "topics": topical}
            draft = folder / PRIVATE / "corrections.draft"
            draft.write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", "utf-8")
            (folder / NAME).parent.mkdir(exist_ok=True)
            draft.replace(folder / NAME)


def _read(path: Path) -> tuple[Corrections, list[TopicVerdict]]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise SecalignError(f"{path} was made by a newer secalign. Upgrade, or change --out.")
        return {
            name.partition("-")[::2]: [Correction(*row) for row in rows]
            for name, rows in stored["directions"].items()
        }, [TopicVerdict(*row) for row in stored.get("topics", ())]
    except FileNotFoundError:
        return {}, []
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SecalignError(
            f"{path} is damaged. Restore it, or delete it to go on with the corrections that "
            "are in the databases."
        ) from error


def _in_databases(folder: Path, sources: Collection[str]) -> Corrections:
    found = defaultdict(list)
    for source in sources:
        path = folder / f"{source}.sqlite"
        with suppress(SecalignError, FileNotFoundError), closing(Database(path)) as database:
            for row in database.pair_verdicts():
                found[source, row[0]].append(Correction(*row[1:]))
    return {wikis: overriding((), rows, wikis) for wikis, rows in found.items()}
