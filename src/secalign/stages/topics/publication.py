"""Put the files of topics into a folder, each whole and in the manifest."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from secalign.convert.topic_changes import moved_share
from secalign.corrections.verdicts import TopicVerdict
from secalign.database import manifest
from secalign.database.coverage import outlines_name
from secalign.database.reader import DamagedDatabaseError
from secalign.database.schema import LICENCE
from secalign.database.topic_file import FORMAT_VERSION, TOPICS, TopicFile
from secalign.errors import HeldBackError, TransientError
from secalign.stages.export.writer import link
from secalign.stages.topics.cluster_jobs import OUTLINES_FILE
from secalign.stages.topics.topic_tables import Joined, assemble


@dataclass(frozen=True)
class Publication:
    folder: Path
    wikis: Mapping[str, Joined]
    verdicts: Sequence[TopicVerdict]
    metadata: Mapping[str, str]
    force: bool

    @property
    def path(self) -> Path:
        return self.folder / TOPICS

    def _is_sound(self, name: str, listed: Mapping[str, manifest.Entry]) -> bool:
        return name in listed and manifest.is_as_listed(self.folder, name, listed[name], self.force)

    def is_ready(self) -> bool:
        listed = manifest.read_all(self.folder)
        if not all(
            self._is_sound(name, listed) for name in (TOPICS, *map(outlines_name, self.wikis))
        ):
            return False
        with closing(TopicFile(self.path)) as present:
            keys = {wiki: (one.snapshot, one.artifact.key) for wiki, one in self.wikis.items()}
            is_same = keys.items() <= present.wikis.items() and present.metadata == self.metadata
            return is_same and present.verdicts() == list(self.verdicts)

    def write(self, ids_from: Path | None, max_changed: float | None) -> list[str]:
        """Returns what to tell the user. `ids_from` is a file to go by, if the folder has none."""
        private = self.folder / manifest.PRIVATE
        for folder in (private, (self.folder / outlines_name("")).parent):
            folder.mkdir(parents=True, exist_ok=True)
        draft, notices = private / "topics.draft", []
        with FileLock(private / "topics.lock"):
            listed, own = manifest.read_all(self.folder), _readable(self.path)
            if self.path.exists() and (
                not own or (TOPICS in listed and not self._is_sound(TOPICS, listed))
            ):
                lost = (
                    "" if own else " Topics may have new ids, and wikis outside this run have none."
                )
                notices.append(f"{self.path} was damaged or edited, so it was rebuilt.{lost}")
            try:
                draft.unlink(missing_ok=True)
                earlier = own or (ids_from and _readable(ids_from))
                assemble(
                    draft, self.wikis, self.verdicts, self.metadata, earlier, keeps_others=bool(own)
                )
                if own and max_changed is not None:
                    _review(own, draft, max_changed)
                self._publish_outlines(listed)
                manifest.publish(draft, self.folder, TOPICS, _entry(draft))
            except sqlite3.OperationalError as error:
                raise TransientError(
                    f"{self.path} can't be written: {error}. Check the disk."
                ) from error
            finally:
                draft.unlink(missing_ok=True)
        return notices

    def _publish_outlines(self, listed: Mapping[str, manifest.Entry]) -> None:
        draft = self.folder / manifest.PRIVATE / "outlines.draft"
        for wiki, (_, artifact) in self.wikis.items():
            name, file = outlines_name(wiki), artifact.manifest()["files"][OUTLINES_FILE]
            entry = {"sha256": file["sha256"], "size": file["size"], "licence": LICENCE}
            if listed.get(name) != entry or not self._is_sound(name, listed):
                draft.unlink(missing_ok=True)
                link(artifact.path / OUTLINES_FILE, draft)
                manifest.publish(draft, self.folder, name, entry)


def stored_wikis(path: Path) -> Mapping[str, tuple[str, str]]:
    with suppress(FileNotFoundError, DamagedDatabaseError), closing(TopicFile(path)) as topics:
        return topics.wikis
    return {}


def _readable(path: Path) -> Path | None:
    with suppress(FileNotFoundError, DamagedDatabaseError), closing(TopicFile(path)) as topics:
        return path if topics.wikis and topics.one("PRAGMA quick_check(1)") == "ok" else None
    return None


def _review(old: Path, new: Path, limit: float) -> None:
    if (share := moved_share(old, new)) > limit:
        raise HeldBackError(
            f"They were held back, and {old} is as it was: {share:.1%} of uses would lose their "
            f"topic; --max-changed allows {limit:.1%}. To release them, trigger this month again "
            "with --max-changed empty or higher."
        )


def _entry(path: Path) -> manifest.Entry:
    with closing(TopicFile(path)) as topics:
        return {
            "sha256": manifest.file_digest(path),
            "size": path.stat().st_size,
            "format": FORMAT_VERSION,
            "topics": topics.one("SELECT count(*) FROM topics"),
            "wikis": list(topics.wikis),
            "snapshots": sorted({snapshot for snapshot, _ in topics.wikis.values()}),
            "licence": LICENCE,
        }
