"""Seeded sequences of runs, verdicts and damage in one folder, held to a small model.

A twin folder gets the same runs and nothing else, and so has the model's own rows.
"""

import csv
import json
import random
from collections import defaultdict
from contextlib import suppress
from itertools import permutations

import pyarrow.parquet as pq
import pytest
from support import alignments, invoke, query

from secalign import Alignments
from secalign.digests import file_digest
from secalign.errors import SecalignError
from secalign.pipeline.runner import run_to
from secalign.release.folder import Folder
from secalign.release.gap_lists import Gap, GapList, read_gaps, save_gaps
from secalign.release.reporting import read_report
from secalign.runtime.selection import Selection

WIKIS = ["enwiki", "eswiki", "frwiki", "ruwiki"]
WAYS = list(permutations(WIKIS, 2))
SUBJECTS = {
    "Qwa": dict(zip(WIKIS, ["Climate", "Clima", "Climat", "Климат"], strict=True)),
    "Qwb": dict(zip(WIKIS, ["Economy", "Economía", "Économie", "Экономика"], strict=True)),
}
HEADER = "source_language,target_language,source,target,verdict,scope"
DAMAGED = ["corrections/kept.json", "report/report.json", "manifest.json", "eswiki.sqlite"]


class Model:
    def __init__(self):
        self.months = {}  # of each stored direction
        self.said = defaultdict(dict)  # by source wiki or "topic", target wiki and subject

    def draw_verdicts(self, rng):
        lines = {}
        for source, target in rng.sample(WAYS, 5):
            subject, scope = rng.choice([*SUBJECTS]), rng.choice(["pair", "topic"])
            key = source if scope == "pair" else scope, target, subject
            verdict = rng.choice(["right", "right", "wrong", "withdrawn"])
            titles = [f"{subject} one", f"{subject} two"]
            titles += [SUBJECTS[subject][target]] * (scope == "pair")
            title = rng.choice([*self.said[key]] or titles if verdict == "withdrawn" else titles)
            lines[key] = source, target, SUBJECTS[subject][source], title, verdict, scope
        return lines

    def take(self, lines):
        for key, (*_, title, verdict, _) in lines.items():
            self.said[key].pop(title, None)
            self.said[key] |= {} if verdict == "withdrawn" else {title: verdict}

    def withdrawals(self):
        for source, target, subject in self.said:
            scope = "topic" if source == "topic" else "pair"
            source = source if scope == "pair" else next(w for w in WIKIS if w != target)
            yield source, target, SUBJECTS[subject][source], "", "withdrawn", scope

    def ruled(self, source, target, subject):
        """The right titles in order, and the wrong ones."""
        of_pair, of_topic = (self.said[own, target, subject] for own in (source, "topic"))
        said = dict(reversed(of_pair.items()))
        said |= {
            title: verdict for title, verdict in reversed(of_topic.items()) if title not in said
        }
        return [[title for title in said if said[title] == one] for one in ("right", "wrong")]

    def run(self, wikis, month, pairs):
        stored = [way for way in permutations(wikis, 2) if pairs != "hubs" or "enwiki" in way]
        if pairs == "hubs":
            stored += [
                w for wiki in wikis[:] if wiki != "enwiki" for w in permutations([wiki, "enwiki"])
            ]
        for way in stored:
            self.months[way] = max(self.months.get(way, ""), month)


def rows_of(out, source, target, title):
    sql = """SELECT target, probability FROM alignments
             WHERE target_language = ? AND source = ? ORDER BY rank"""
    return query(out / f"{source}.sqlite", sql, target, title)


def months_in(out):
    sql = "SELECT target_language, source_snapshot FROM targets"
    return {(w, target): month for w in WIKIS for target, month in query(out / f"{w}.sqlite", sql)}


def converted(out, to):
    """For each format: a direction's titles, each with its answers in order."""
    found = defaultdict(lambda: defaultdict(list))
    for kind in ("parquet", "tsv", "cxserver"):
        line = "--format", kind, "--out", out, "--to", to / kind, "--force", "--threshold", 0
        assert invoke("export", *line).exit_code == 0
    with (to / "tsv").open() as file:
        tables = {"tsv": [*csv.DictReader(file, delimiter="\t")]}
    for kind, rows in (tables | {"parquet": pq.read_table(to / "parquet").to_pylist()}).items():
        for row in rows:
            key = row["source_language"], row["target_language"], row["source"]
            found[kind][key].append((row["target"], float(row["probability"])))
    for source, target, *titles, _ in query(
        to / "cxserver", "SELECT * FROM titles ORDER BY 5 DESC"
    ):
        found["cxserver"][f"{source}wiki", f"{target}wiki", titles[0]].append(titles[1])
    return found


def check(model, out, twin, scratch):
    listed = Folder(out).manifest.files
    on_disk = {name for name in Folder(out).names("**/*.*") if not name.startswith(".")}
    assert on_disk == {*listed, "manifest.json"}
    assert all(file_digest(out / name) == entry["sha256"] for name, entry in listed.items())
    months, plain, formats = months_in(out), months_in(twin), converted(out, scratch)
    assert {way: months[way] for way in WAYS if "enwiki" in way}.items() <= model.months.items()
    with Alignments(out) as folder:
        for way, (subject, titles) in ((way, one) for way in WAYS for one in SUBJECTS.items()):
            title, (rights, wrongs) = titles[way[0]], model.ruled(*way, subject)
            found = folder.lookup(title, *way)
            assert [one.target for one in found if one.corrected] == rights
            assert not {one.target for one in found} & {*wrongs}
            answers = [
                (a.target, a.probability)
                for a in found
                if a.through_hubs or a.corrected or not a.topic
            ]
            assert formats["parquet"][*way, title] == formats["tsv"][*way, title] == answers
            assert formats["cxserver"][*way, title] == (rights or [one for one, _ in answers])
            if way in months:
                assert rows_of(out, *way, title) == answers
            if way in months and months[way] == plain.get(way):
                own = [row for row in rows_of(twin, *way, title) if row[0] not in rights + wrongs]
                assert answers[len(rights) :] == own
            if way == ("eswiki", "frwiki"):
                gap = next(g for g in read_gaps(Folder(out), *way).gaps if g.section == title)
                confident = [one.target for one in found if one.probability > 0.6]
                assert [gap.suggestion, gap.corrected] == [[*confident, None][0], bool(rights)]
    for wiki, entry in read_report(Folder(out)).items():
        for row in (row for row in entry["sample"] if entry["hub"] == "enwiki"):
            subjects = (
                name for name, titles in SUBJECTS.items() if titles["enwiki"] == row["source"]
            )
            said = model.said["enwiki", wiki, next(subjects, None)]
            fallback = "wrong" if "right" in said.values() else None
            assert row["right"] == {"right": True, "wrong": False}.get(
                said.get(row["target"], fallback)
            )
    model.said = defaultdict(dict, {key: said for key, said in model.said.items() if said})


@pytest.mark.parametrize("seed", range(2))
def test_every_reader_agrees_with_the_model_after_every_step(context, project, seed):
    rng, model, file = random.Random(seed), Model(), project / "c.csv"
    out, twin = project / "out", project / "twin"

    def run(wikis, month, corrections=None, **given):
        for folder, own in {twin: None, out: corrections}.items():
            ran = context(out=folder, snapshot=month, corrections=own, **{"hubs": "en"} | given)
            with suppress(SecalignError):
                run_to(ran, Selection.parse(wikis))
        if not ran.failures:
            model.run(wikis, month, given.get("pairs"))
        return ran

    def write(lines):
        file.write_text("\n".join([HEADER, *map(",".join, lines)]))
        return file

    run(WIKIS, "2026-10", pairs=["all", "hubs"][seed])
    facts = None, None, False, 900, 900, 0, 0, 1.0, 1.0, "eswiki", ["eswiki"]
    gaps = [Gap("A", "B", "Q1", titles["eswiki"], *facts) for titles in SUBJECTS.values()]
    months = {"eswiki": "2026-10", "frwiki": "2026-10"}
    save_gaps(Folder(out), GapList("eswiki", "frwiki", months, gaps, {"Q1": []}))
    steps = ["correct", "run", "run", "published", "damage", "correct", "damage", "broken dump"]
    for step in ["correct", *rng.sample(steps, len(steps)), "new month", "older month"]:
        lines, wikis = model.draw_verdicts(rng), rng.sample(WIKIS, rng.choice([2, 3]))
        month, pairs = rng.choice(["2026-10", "2026-11"]), rng.choice(["all", "hubs"])
        write(lines.values())
        if step == "correct":
            assert invoke("correct", file, "--out", out).exit_code == 0
        elif step == "published":
            assert not run(wikis[:2], month, file, method="published", hubs=None).failures
        elif step == "damage":
            path = out / rng.choice(DAMAGED)
            path.write_bytes(path.read_bytes()[:40])
            assert not run(WIKIS, "2026-11", file, pairs="all").failures
        elif step == "broken dump":
            [dump] = project.glob("dumps/other/*/frwiki/2026-11-01/xml/bzip2/*.bz2")
            dump.write_bytes((whole := dump.read_bytes())[:-9])
            assert list(run(["frwiki", "ruwiki"], "2026-11", file, pairs="all").failures) == [
                "frwiki"
            ]
            dump.write_bytes(whole)
            lines = {}
        else:
            wikis, month = {"run": (wikis, month), "new month": (WIKIS, "2026-11")}.get(
                step, (wikis, "2026-10")
            )
            assert not run(wikis, month, file, pairs=pairs).failures
        model.take(lines)
        check(model, out, twin, project)
    assert set(months_in(out).values()) == {"2026-11"}
    assert (
        "2026-11"
        in json.loads((out / "manifest.json").read_bytes())["gaps"]["gaps/eswiki-frwiki.json"][
            "stale"
        ]
    )

    assert invoke("correct", write(model.withdrawals()), "--out", out).exit_code == 0
    kept = months_in(twin).keys()
    now, own = alignments(out), alignments(twin)
    assert {name: [row for row in now[name] if row[2:4] in kept] for name in now} == own
