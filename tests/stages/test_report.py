import json
import random
import re
from contextlib import suppress

import pytest
from support import invoke, query, run

from secalign.demo.dumps import write_dump
from secalign.demo.sample import sample_pages
from secalign.digests import file_digest
from secalign.errors import SecalignError
from secalign.learning.registry import tracking
from secalign.release import rating
from secalign.release.folder import Folder
from secalign.release.reporting import PAGE, REPORT, read_report


def with_years(language, shuffled=False):
    """Each subject's articles share some numbers."""
    pages = [
        page._replace(text=f"{page.text} {1000 + page.item} {2000 + page.item}")
        if page.text
        else page
        for page in sample_pages(language, 64)
    ]
    items = [page.item for page in pages]
    if shuffled:
        random.Random(0).shuffle(own := [page.item for page in pages if page.text])
        items = [own.pop() if page.text and page.item else page.item for page in pages]
    return [page._replace(item=item) for page, item in zip(pages, items, strict=True)]


def test_a_wiki_with_wrong_items_is_held_and_kept_from_cxserver(context, project):
    for language in ("en", "fr", "es"):
        pages = with_years(language, shuffled=language == "es")
        write_dump(project / "dumps", f"{language}wiki", "2026-11", pages)
    run(context(hubs="en"), "en,fr,es", to=None)
    entries = read_report(Folder(project / "out"))
    assert {wiki for wiki, entry in entries.items() if entry["verdict"] == "hold"} == {"eswiki"}
    assert "items seem to be wrong" in entries["eswiki"]["reasons"][0]
    assert "items seem to be wrong" in (project / "out" / PAGE).read_text()
    line = "export", "--format", "cxserver", "--out", project / "out", "--to", project / "cx.db"
    languages = "SELECT source_language FROM titles UNION SELECT target_language FROM titles"
    assert "the report holds them: eswiki" in invoke(*line).stderr
    assert query(project / "cx.db", languages) == [("en",), ("fr",)]
    invoke(*line, "--force")
    assert ("es",) in query(project / "cx.db", languages)


def test_a_month_far_from_the_last_is_flagged(context, project):
    run(context(snapshot="2026-10"), "en,fr", to=None)
    write_dump(project / "dumps", "frwiki", "2026-11", sample_pages("fr", 48))
    run(context(), "en,fr", to=None)
    english, french = read_report(Folder(project / "out")).values()
    assert french["verdict"] != "ship" and "articles changed by -" in " ".join(french["reasons"])
    assert english["before"]["snapshot"] == "2026-10" and english["changed_answers"][1] > 10
    (again := context()).reports.clear()
    run(again, "en,fr", to=None)
    assert again.reports["report"].cached == ["report"]


def test_a_speakers_verdicts_on_the_sample_decide_and_reach_mlflow(context, project):
    run(context(), "en,fr", to=None)
    sample = read_report(Folder(project / "out"))["frwiki"]["sample"][:20]
    rows = (
        f"en,fr,{r['source']},{r['target']},{('right', 'wrong')[n % 2]}"
        for n, r in enumerate(sample)
    )
    header = "source_language,target_language,source,target,verdict"
    (project / "said.csv").write_text("\n".join([header, *rows]))
    run(context(corrections=project / "said.csv"), "en,fr", to=None)
    places = "--out", project / "out", "--workdir", project / "work"
    for _ in range(2):
        shown = json.loads(invoke("report", "--wikis", "fr", "--json", *places).stdout)["wikis"]
    assert list(shown) == ["frwiki"] and shown["frwiki"]["verdict"] == "hold"
    assert shown["frwiki"]["speaker"] == {"right": 10, "judged": 20, "interval": [0.299, 0.701]}
    with tracking.connect(context().settings) as client:
        experiment = client.get_experiment_by_name(tracking.EXPERIMENT)
        [logged] = client.search_runs([experiment.experiment_id])
    assert logged.data.metrics["frwiki/speaker"] == 0.5


@pytest.mark.parametrize(("content", "said"), [(None, "has no report"), ("{", "is damaged")])
def test_a_report_that_is_not_there_is_named(out, content, said):
    (out / REPORT).unlink()
    if content:
        (out / REPORT).write_text(content)
    assert said in invoke("report", "--out", out).stderr


def held(project):
    return {
        wiki
        for wiki, one in read_report(Folder(project / "out")).items()
        if one["verdict"] == "hold"
    }


def test_a_lone_hub_of_long_articles_is_judged_fairly(context, project):
    """Each of them also has the marks of several of the other wiki's short ones."""
    others = (" ".join(f"{n + k}" for n in (3000, 4000, 5000)) for k in range(65))
    marks = dict(enumerate(others))
    long, short = (
        [p._replace(text=f"{p.text} {more(p.item)}") if p.text else p for p in with_years(language)]
        for language, more in (
            ("en", lambda n: " ".join(map(marks.get, (1, 2, 3)))),
            ("fr", marks.get),
        )
    )
    for wiki, pages in {"enwiki": long, "frwiki": short}.items():
        write_dump(project / "dumps", wiki, "2026-11", pages)
    run(context(hubs="en"), "en,fr", to=None)
    assert held(project) == set()


def test_a_hub_is_not_blamed_for_the_next_hubs_items(context, project):
    for language in ("en", "fr", "es"):
        pages = with_years(language, shuffled=language == "fr")
        write_dump(project / "dumps", f"{language}wiki", "2026-11", pages)
    run(context(hubs="en,fr"), "en,fr,es", to=None)
    assert held(project) == {"frwiki"}


def test_a_month_is_not_compared_with_what_another_hub_gave(context, project):
    write_dump(project / "dumps", "eswiki", "2026-11", sample_pages("es", 30))
    run(context(snapshot="2026-10", hubs="en"), "fr,ru", to=None)
    run(context(hubs="es"), "fr,ru", to=None)
    french = read_report(Folder(project / "out"))["frwiki"]
    assert (french["hub"], french["before"]["hub"]) == ("eswiki", "enwiki")
    assert "since" not in " ".join(french["reasons"]) and "pages" in french["before"]["counts"]


@pytest.mark.parametrize(
    ("wikis", "broken"),
    [(wikis, one) for wikis in ("en,fr", "en,es,fr") for one in wikis.split(",")],
)
@pytest.mark.parametrize("is_listed", [False, True])
def test_whichever_wiki_fails_its_file_is_named(context, project, wikis, broken, is_listed):
    [path] = project.glob(f"dumps/other/*/{broken}wiki/2026-11-01/xml/bzip2/*.bz2")
    path.write_bytes(path.read_bytes()[:-200])
    if is_listed:
        (path.parent / "SHA256SUMS").write_text(f"{file_digest(path)}  {path.name}\n")
    with suppress(SecalignError):
        run(failing := context(hubs="en"), wikis, to=None)
    assert list(failing.failures) == [f"{broken}wiki"]
    assert re.search(path.name, str(failing.failures[f"{broken}wiki"]))


def test_the_report_has_the_maps_coverage_and_the_most_used_answers(out, tmp_path):
    def both():
        entry = read_report(Folder(out))["frwiki"]
        sql = "SELECT coverage FROM targets WHERE target_language = 'frwiki'"
        assert query(out / "enwiki.sqlite", sql) == [(entry["coverage"]["into"],)]
        return entry

    before = both()
    uses = [row["uses"] for row in before["most_used"]]
    assert uses == sorted(uses, reverse=True) and uses[0] >= max(
        r["uses"] for r in before["sample"]
    )
    said = f"en,fr,{before['most_used'][0]['source']},,wrong"
    (tmp_path / "c.csv").write_text(
        f"source_language,target_language,source,target,verdict\n{said}"
    )
    invoke("correct", tmp_path / "c.csv", "--out", out)
    after = both()
    assert after["coverage"]["into"] < before["coverage"]["into"]
    assert after["most_used"][0]["right"] is False


def test_the_lower_of_the_two_estimates_decides(out):
    entry = read_report(Folder(out))["frwiki"] | {"confident_answers": 100, "estimate": 0.95}
    del entry["verdict"]
    rated = (rating.judged(entry | {"estimate_by_use": share}, []) for share in (0.9, 0.8, 0.6))
    assert [one["verdict"] for one in rated] == ["ship", "check", "hold"]
