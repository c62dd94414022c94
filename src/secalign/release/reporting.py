"""The folder's report on its own rows.

A run measures each wiki of one dump with one model. The folder may hold rows of several such
versions of a wiki, and the worst of them decides.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from secalign.digests import fingerprint
from secalign.errors import NotFoundError, SecalignError
from secalign.progress import log, some_of
from secalign.release import rating
from secalign.release.basis import read_bases
from secalign.release.database import Database
from secalign.release.folder import TOPICS, Folder, read_json
from secalign.release.rating import CHECK, HOLD, RATINGS, SHIP, Entry
from secalign.release.rulings import Rulings
from secalign.release.topic_file import topics_in
from secalign.release.verdict_log import read_log
from secalign.wikimedia.wikis import language_name

REPORT, PAGE, FORMAT_VERSION = "report/report.json", "report/report.html", 1

Measured = dict[str, list[dict[str, Any]]]  # by wiki: each version's facts, the latest first


class _Version(NamedTuple):
    snapshot: str
    extraction: str  # empty where an earlier release didn't say
    model: str
    is_hubs: bool

    def has_dump_of(self, facts: Mapping[str, Any]) -> bool:
        keys = {self.extraction, facts.get("extraction", "")}
        return self.snapshot == facts["snapshot"] and ("" in keys or len(keys) == 1)

    def is_measured_by(self, facts: Mapping[str, Any]) -> bool:
        return self.has_dump_of(facts) and self.model == facts["model"]


def _stored(folder: Folder) -> dict[str, Any] | None:
    """From its copy, if it is not as it was written."""
    path = folder.copy_of(REPORT) if folder.is_altered(REPORT) else folder.path / REPORT
    found = read_json(path, FORMAT_VERSION) or read_json(folder.copy_of(REPORT), FORMAT_VERSION)
    return found if found and "wikis" in found else None


def read_report(folder: Folder) -> dict[str, Entry]:
    """By wiki."""
    is_there, stored = folder.has(REPORT), _stored(folder)
    fault = f"{folder.path / REPORT} is damaged" if is_there else f"{folder.path} has no report"
    if stored is None:
        remedy = "The next run or export with the hub method writes it."
        raise (SecalignError if is_there else NotFoundError)(f"{fault}. {remedy}")
    if folder.is_altered(REPORT):
        log.warning("%s, so its copy is read. The next export restores it.", fault)
    return stored["wikis"]


def held_wikis(folder: Folder) -> set[str]:
    """A folder that should have a report can't do without it."""
    if not (folder.has(REPORT) or folder.entry(REPORT) or folder.entry(TOPICS)):
        return set()
    return {wiki for wiki, one in read_report(folder).items() if one["verdict"] == HOLD}


def measured_in(folder: Folder) -> Measured:
    """An earlier release kept one version of each wiki, in its entry."""
    stored = _stored(folder) or {"wikis": {}}
    if "measured" in stored:
        return stored["measured"]
    bases, found = read_bases(folder), {}
    for wiki, entry in stored["wikis"].items():
        basis = bases.get((entry["hub"], wiki))
        own = basis.extractions[wiki] if basis else ["", ""]
        facts = {key: value for key, value in entry.items() if key not in ("verdict", "reasons")}
        found[wiki] = [facts | {"extraction": own[1] if own[0] == entry["snapshot"] else ""}]
    return found


def is_current(folder: Folder, new: Mapping[str, dict[str, Any]]) -> bool:
    return all(map(folder.is_sound, (REPORT, PAGE))) and _content(folder, new) == _stored(folder)


def renew(folder: Folder, new: Mapping[str, dict[str, Any]] | None = None) -> list[str]:
    """With `new` facts, by wiki. Returns the wikis that it no longer rates."""
    if new is None and not _stored(folder):
        return []
    with folder.draft(REPORT) as draft:
        before, content = _stored(folder) or {"wikis": {}}, _content(folder, new or {})
        if content != before or not all(map(folder.is_sound, (REPORT, PAGE))):
            entries, text = content["wikis"], json.dumps(content, ensure_ascii=False)
            about = {
                "format": FORMAT_VERSION,
                "snapshots": sorted({entry["snapshot"] for entry in entries.values()}),
                "made_from": fingerprint(content["measured"]),
            }
            folder.keep_copy(draft, REPORT, text)
            folder.publish_text(draft, REPORT, text, about)
            folder.publish_text(draft, PAGE, page(entries), about)
    return sorted(before["wikis"].keys() - content["wikis"].keys())


def _content(folder: Folder, new: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    stored, measured, entries = measured_in(folder), {}, {}
    partners: dict[str, dict[_Version, set[str]]] = defaultdict(lambda: defaultdict(set))
    for way, basis in read_bases(folder).items():
        for wiki, other in (way, way[::-1]):
            month, key = basis.extractions[wiki]
            partners[wiki][_Version(month, key, basis.model, bool(basis.hubs))].add(other)
    covered = cache(partial(_coverage, folder))
    with topics_in(folder) as topics:
        rulings, by_hub = Rulings(read_log(folder), topics), {}

        def judged(wiki: str, facts: dict[str, Any]) -> Entry:
            if facts["hub"] not in by_hub:
                by_hub[facts["hub"]] = rulings.of(facts["hub"])
            return rating.judged(
                facts, [r for r in by_hub[facts["hub"]] if r.target_language == wiki]
            )

        for wiki in sorted(partners.keys() & {*stored, *new}):
            known = [*filter(None, [new.get(wiki)]), *stored.get(wiki, ())]
            known.sort(key=lambda facts: facts["snapshot"], reverse=True)
            own = {v: next(filter(v.is_measured_by, known), None) for v in sorted(partners[wiki])}
            used = [
                facts
                for n, facts in enumerate(known)
                if facts in own.values() and facts not in known[:n]
            ]
            # The latest stays, for its hold and for the next month to be compared with.
            measured[wiki] = used + [
                k for k in stored.get(wiki, [])[:1] if None in own.values() and k not in used
            ]
            rated = [judged(wiki, facts) for facts in measured[wiki]]
            if entry := _worst(rated, partners[wiki]):
                ways = {"into": (entry["hub"], wiki), "from": (wiki, entry["hub"])}
                shares = {n: covered(a).get(b, entry["coverage"][n]) for n, (a, b) in ways.items()}
                entries[wiki] = entry | {"coverage": shares}
    return {"format": FORMAT_VERSION, "wikis": entries, "measured": measured}


def _coverage(folder: Folder, source: str) -> dict[str, float]:
    """By target, as the map shows it: with the verdicts."""
    with suppress(SecalignError, OSError), Database(folder.path_of(source)) as database:
        return {
            wiki: row["coverage"] for wiki, row in database.targets.items() if "coverage" in row
        }
    return {}


def _worst(rated: list[Entry], partners: Mapping[_Version, set[str]]) -> Entry | None:
    """The first one's figures, and the worst rating of any version in the folder."""
    found, is_vouched = [], False
    for version, others in sorted(partners.items(), reverse=True):
        rows = f"Its rows with {some_of(sorted(others))} are of {version.snapshot}"
        rows += f", by model {version.model}"
        own = next(filter(version.is_measured_by, rated), None)
        held = (
            e for e in rated if e["verdict"] == HOLD and (version.is_hubs or version.has_dump_of(e))
        )
        is_vouched |= own is not None
        if own and own is not rated[0] and own["verdict"] != SHIP:
            found.append((own["verdict"], f"{rows}: {own['reasons'][0]} Export them again."))
        elif not own and (earlier := next(held, None)):
            found.append((HOLD, f"{rows}, not measured since its hold: {earlier['reasons'][0]}"))
        elif not own:
            found.append((CHECK, f"{rows}, and were not measured."))
    if not (is_vouched or HOLD in dict(found)):
        return None
    verdict = max([rated[0]["verdict"], *dict(found)], key=RATINGS.index)
    own_reasons = rated[0]["reasons"] * (is_vouched and (rated[0]["verdict"] != SHIP or not found))
    return rated[0] | {"verdict": verdict, "reasons": own_reasons + [text for _, text in found]}


def page_path(folder: Folder) -> Path:
    return folder.path / PAGE


def page(entries: Mapping[str, Entry]) -> str:
    from jinja2 import Environment, PackageLoader

    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    worst_first = sorted(
        entries.items(), key=lambda one: (-RATINGS.index(one[1]["verdict"]), one[1]["estimate"])
    )
    return templates.get_template("report.html").render(
        entries=worst_first, name=language_name, tally=tally(entries), rules=rating
    )


def tally(entries: Mapping[str, Entry]) -> str:
    counts = Counter(entry["verdict"] for entry in entries.values())
    return ", ".join(f"{counts[one]} to {one}" for one in RATINGS)
