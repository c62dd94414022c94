"""Seeded sequences of runs and exports into one folder, held to a model of what was asked."""

import hashlib
import json
import random
from collections import defaultdict
from itertools import permutations

import pytest
from support import query

from secalign.errors import SecalignError
from secalign.pipeline.runner import run_to
from secalign.runtime.selection import Selection

WIKIS = ["enwiki", "eswiki", "frwiki", "ruwiki"]
TITLES = dict(zip(WIKIS, (["Cast", "Diet"], ["Clima"], ["Climat"], ["Климат"]), strict=True))


def on_disk(out):
    """For each direction: its month, its rows by source title, and its verdicts."""
    found = {}
    for path in out.glob("*.sqlite"):
        for target, month in query(path, "SELECT target_language, source_snapshot FROM targets"):
            rows, where = defaultdict(list), f"WHERE target_language = '{target}'"
            for title, *row in query(path, f"SELECT * FROM alignments {where} ORDER BY rank"):
                rows[title].append(row)
            verdicts = query(path, f"SELECT source, target, verdict FROM corrections {where}")
            found[path.stem, target] = month, dict(rows), {row[:2]: row[2] for row in verdicts}
    return found


def checksums(out):
    return {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in out.glob("*.sqlite")}


def some_verdicts(rng, path, verdicts):
    """Writes a file, and applies it to the model."""
    lines = ["source_language,target_language,source,target,verdict"]
    for way in rng.sample(list(permutations(WIKIS, 2)), 5):
        row = rng.choice(TITLES[way[0]]), rng.choice(["Qwa", "Qwb"])
        verdict = rng.choice(["right", "right", "wrong", "withdrawn"])
        lines.append(",".join([*way, *row, verdict]))
        verdicts[way].pop(row, None)
        verdicts[way] |= {} if verdict == "withdrawn" else {row: verdict}
    path.write_text("\n".join(lines))


@pytest.mark.parametrize("seed", range(2))
def test_nothing_is_lost_changed_unasked_or_misreported(context, project, seed):
    rng, out, verdicts = random.Random(seed), project / "out", defaultdict(dict)
    run_to(context(snapshot="2026-10"), Selection.parse(WIKIS))
    outcomes = set()
    for number in range(12):
        wikis = rng.sample(WIKIS, rng.choice([2, 2, 3]))
        month = rng.choice(["2026-10", "2026-11"])
        if number >= 10:  # the same wikis, and then an older month
            wikis, month = WIKIS[:2], ["2026-11", "2026-10"][number - 10]
        file = project / "c.csv" if rng.random() < 0.6 else None
        intended = defaultdict(dict, {way: dict(rows) for way, rows in verdicts.items()})
        if file:
            some_verdicts(rng, file, intended)
        [dump] = project.glob(f"dumps/other/*/{wikis[0]}/{month}-01/xml/bzip2/*.bz2")
        whole, is_broken = dump.read_bytes(), number % 5 == 3
        dump.write_bytes(whole[:-9] if is_broken else whole)
        before, files, ran, said = (
            on_disk(out),
            checksums(out),
            context(snapshot=month, corrections=file),
            "",
        )
        try:
            run_to(ran, Selection.parse(wikis), look_for_newer=rng.random() < 0.5)
        except SecalignError as error:
            said = str(error)
        dump.write_bytes(whole)
        after, asked = on_disk(out), set() if is_broken else set(permutations(wikis, 2))
        verdicts = verdicts if is_broken else intended
        taken = {way for way in asked if before[way][0] <= month}

        for way, (was_month, was, _) in before.items():
            now_month, now, kept = after[way]
            if way not in taken:
                assert after[way] == before[way]
                continue
            assert (now_month, kept) == (month, verdicts[way])
            for (title, answer), verdict in kept.items():
                assert (answer in [row[0] for row in now[title]]) == (verdict == "right")
            if was_month == month and len(wikis) == 2:
                changed = {title for title in was | now if was.get(title) != now.get(title)}
                assert changed <= set(TITLES[way[0]])

        listed = json.loads((out / "manifest.json").read_bytes())["databases"]
        assert {name: entry["sha256"] for name, entry in listed.items()} == checksums(out)
        written = sorted(name[:-7] for name, sha in checksums(out).items() if sha != files[name])
        assert written == ([] if is_broken else sorted(ran.reports["export"].computed))
        assert list(ran.failures) == wikis[:1] * is_broken
        assert ("Nothing was written" in said) == (bool(asked) and not taken)
        assert not (said and written)
        outcomes.add("broken" if is_broken else "refused" if said else "written")
    assert outcomes == {"broken", "refused", "written"}
