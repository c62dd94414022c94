"""Topics in a folder: their file, their ids, the answers that they give, and verdicts on them."""

import json
import re
import shutil

import pyarrow.parquet as pq
import pytest
from fastapi.testclient import TestClient
from support import alignments, invoke, query, run

from secalign import Alignments, SecalignError
from secalign.demo.dumps import write_dump
from secalign.demo.sample import LANGUAGES, sample_pages, translations
from secalign.digests import file_digest
from secalign.release.folder import TOPICS
from secalign.server.app import create_app

HEADER = "source_language,target_language,source,target,verdict,Scope\n"


def ids(out):
    return {row[:2]: row[2] for row in query(out / TOPICS, "SELECT wiki, title, topic FROM titles")}


def first(out, title, source, target):
    with Alignments(out) as found:
        return next(iter(found.lookup(title, source, target)), None)


def correct(aligned, project, rows, wikis="en,fr"):
    (project / "c.csv").write_text(HEADER + rows)
    return run(aligned(corrections=project / "c.csv"), wikis)


def test_an_appendix_is_told_from_its_sections(context, project):
    for language in ("en", "fr"):
        pages = sample_pages(language, 64)
        ending = r"(== (?:External links|Liens externes) ==\n).*"
        listed = [
            page._replace(text=re.sub(ending, r"\1* [http://a.example A]", page.text))
            for page in pages
        ]
        write_dump(project / "dumps", f"{language}wiki", "2026-11", listed)
    run(context(), "en,fr")
    with Alignments(project / "out") as found:
        assert [t.names["enwiki"] for t in found.topics(limit=100) if t.appendix] == [
            "External links"
        ]


def test_an_untranslated_title_names_no_topic(context, project):
    pages = [p._replace(text=p.text.replace("Климат", "Climate")) for p in sample_pages("ru", 64)]
    write_dump(project / "dumps", "ruwiki", "2026-11", pages)
    run(context(hubs="en,fr"), "en,fr,ru")
    [climate] = Alignments(project / "out").topics("Climat", "fr")
    assert climate.names.keys() == {"enwiki", "frwiki"}
    assert first(project / "out", "Climate", "ru", "fr").target == "Climat"


def test_a_topic_holds_one_subject_in_every_wiki(sample):
    with Alignments(sample / "out") as found:
        [climate], [links] = found.topics("climate", "en"), found.topics("Liens externes")
        assert found.topics("Nonsense", "en") == []
        largest = found.topics(limit=3)
    assert (climate.names["frwiki"], climate.names["ruwiki"], len(climate.names)) == (
        "Climat",
        "Климат",
        6,
    )
    assert (climate.levels["frwiki"], links.names["enwiki"]) == (2, "External links")
    assert [topic.uses for topic in largest] == sorted((t.uses for t in largest), reverse=True)


def wrong_members(sample):
    known, topic = {*translations(True), *translations(False)}, ids(sample / "out")
    joined = [
        (a[0], b[0], a[1], b[1])
        for a in topic
        for b in topic
        if topic[a] == topic[b] and a[0] != b[0]
    ]
    assert len(joined) > 1000
    return set(joined) - known


@pytest.mark.xfail(strict=True, reason="jawiki's 名所 (sights) joins Awards")
def test_a_topic_holds_only_titles_that_translate_each_other(sample):
    assert wrong_members(sample) == set()


def test_no_other_title_is_in_a_wrong_topic(sample):
    assert {pair for pair in wrong_members(sample) if "名所" not in pair} == set()


def test_the_files_are_in_the_manifest_and_a_damaged_one_is_rebuilt(aligned, out, caplog):
    listed = json.loads((out / "manifest.json").read_bytes())
    assert len(listed["databases"]) == 6 and len(listed["topics"]) == 7
    assert all(file_digest(out / name) == e["sha256"] for name, e in listed["topics"].items())
    before, whole = ids(out), (out / TOPICS).read_bytes()
    (out / TOPICS).write_bytes(whole[:5000])
    with pytest.raises(SecalignError, match=r"topics\.sqlite is damaged"):
        first(out, "Climate", "en", "fr")
    assert run(aligned(), LANGUAGES) == {"topics": ["topics"]}
    assert "was damaged or edited" in caplog.text
    assert ids(out) == before and (out / TOPICS).read_bytes() == whole


def test_ids_last_through_a_few_wikis_a_new_month_a_new_wiki_and_an_older_month(
    aligned, project, out
):
    before = ids(out)
    assert run(aligned(), "en,fr") == {}
    write_dump(project / "dumps", "frwiki", "2026-12", sample_pages("fr", 58))
    write_dump(project / "dumps", "gdwiki", "2026-11", sample_pages("es", 64))
    run(aligned(), "fr,gd")
    after = ids(out)
    assert sum(after.get(title) == topic for title, topic in before.items()) > 0.95 * len(before)
    assert after["gdwiki", "Clima"] == before["enwiki", "Climate"]
    with pytest.raises(SecalignError, match="Nothing was written"):
        run(aligned(snapshot="2026-10"), "en,es")
    assert ids(out) == after


def test_a_merge_and_a_split_are_recorded_and_shown_by_diff(aligned, project, out):
    topic = ids(out)
    climate, economy = topic["enwiki", "Climate"], topic["enwiki", "Economy"]
    query(out / TOPICS, "UPDATE _members SET topic = ? WHERE topic = ?", economy, climate)
    query(out / TOPICS, "UPDATE _members SET topic = 1 WHERE title = 'Histoire'")
    old = shutil.copytree(out, project / "old")
    run(aligned(), LANGUAGES)
    changes = json.loads(invoke("diff", old, out, "--json").stdout)["topics"]
    assert (changes["merged"], changes["split"]) == (1, 1) and 0 < changes["moved_share"] < 0.1
    [merge] = [change for change in changes["changes"] if change["kind"] == "merged"]
    assert (merge["topic"]["id"], merge["other"]["id"]) == (1, topic["enwiki", "History"])
    assert "Topics: 1 merged and 1 split" in invoke("diff", old, out).stdout


def test_the_topics_name_answers_only_where_no_direct_answer_is_confident(out):
    direct = first(out, "Climate", "en", "fr")
    assert (direct.target, direct.topic) == ("Climat", None)
    climate = "source = (SELECT id FROM _sources WHERE title = 'Climate')"
    query(out / "enwiki.sqlite", f"DELETE FROM _rows WHERE {climate}")
    answer = first(out, "CLIMATE", "en", "fr")
    assert (answer.target, answer.rank, answer.topic) == (
        "Climat",
        1,
        ids(out)["enwiki", "Climate"],
    )
    assert 0.6 < answer.probability < direct.probability
    asked = "Climate", "--from", "en", "--to", "fr", "--out", out
    assert "Climat  (by its topic)" in invoke("explain", *asked).stdout
    assert json.loads(invoke("lookup", *asked, "--json").stdout)[0]["topic"] == answer.topic
    query(
        out / "enwiki.sqlite",
        "INSERT INTO corrections VALUES ('frwiki', 'Climate', '', 'wrong', 1, 'pair')",
    )
    assert first(out, "Climate", "en", "fr") is None


def test_a_verdict_on_a_topic_serves_all_sources_and_the_way_back(aligned, project, out):
    rows = "en,fr,Climate,Météo,right,Topic\nes,fr,Clima,Temps,right,\n"
    assert correct(aligned, project, rows).keys() == {"export"}
    for title, source in (("Climate", "en"), ("Климат", "ru")):
        answer = first(out, title, source, "fr")
        assert (answer.target, answer.probability, answer.corrected) == ("Météo", 1, True)
    assert first(out, "Météo", "fr", "ru").target == "Климат"
    assert Alignments(out).topics("Climate", "en")[0].names["frwiki"] == "Météo"

    sql = (
        "SELECT target FROM alignments WHERE source = ? AND target_language = 'frwiki' AND rank = 1"
    )
    assert query(out / "ruwiki.sqlite", sql, "Климат") == [("Météo",)]
    assert (
        first(out, "Clima", "es", "fr").target
        == query(out / "eswiki.sqlite", sql, "Clima")[0][0]
        == "Temps"
    )
    assert run(aligned(), LANGUAGES) == {}


def test_wrong_takes_a_title_out_of_its_topic_until_that_is_withdrawn(aligned, project, out):
    before = alignments(out), ids(out)
    correct(aligned, project, "en,fr,Climate,Climat,wrong,topic\n", LANGUAGES)
    assert ("frwiki", "Climat") not in ids(out)
    with Alignments(out) as found:
        assert "Climat" not in [answer.target for answer in found.lookup("Clima", "es")]
        assert "Clima" not in [answer.target for answer in found.lookup("Climat", "fr")]
    correct(aligned, project, "en,fr,Climate,Climat,withdrawn,topic\n", LANGUAGES)
    assert (alignments(out), ids(out)) == before


def test_a_verdict_without_a_topic_or_with_an_unknown_scope_is_named(aligned, project, caplog):
    correct(aligned, project, "en,fr,Nonsense,Bêtise,right,topic\n")
    assert "line 2: 'Nonsense' has no topic in enwiki" in caplog.text
    with pytest.raises(SecalignError, match="line 2: the scope is 'all'"):
        correct(aligned, project, "en,fr,Climate,Météo,right,all\n")


def test_commands_routes_and_parquet(out, tmp_path):
    client = TestClient(create_app(out))
    listed = json.loads(invoke("topics", "--limit", 2, "--json", "--out", out).stdout)
    assert len(listed) == 2 and listed == client.get("api/topics?limit=2").json()
    assert "Климат" in invoke("topics", "Climat", "--from", "fr", "--out", out).stdout
    assert "has no topic" in invoke("topics", "Nonsense", "--out", out).stderr

    page = next(page for page in sample_pages("en", 64) if "== Climate ==" in page.text)
    covered = client.get(
        "api/coverage", params={"article": page.title.lower(), "source": "en"}
    ).json()
    assert covered == json.loads(
        invoke("coverage", f"Q{page.item}", "--from", "en", "--json", "--out", out).stdout
    )
    [climate] = [topic for topic in covered["topics"] if topic["name"] == "Climate"]
    texts = {
        f"{code}wiki": p.text
        for code in LANGUAGES
        for p in sample_pages(code, 64)
        if p.item == page.item
    }
    names = Alignments(out).topics("Climate", "en")[0].names
    assert climate["headings"] == {w: names[w] for w in texts if f"== {names[w]} ==" in texts[w]}
    assert covered["articles"].keys() == texts.keys()
    assert "Climate" in invoke("coverage", page.title, "--from", "en", "--out", out).stdout
    assert client.get("api/coverage?article=Nowhere&source=en").status_code == 404

    invoke(
        "export", "--format", "parquet", "--topics", "--to", tmp_path / "t.parquet", "--out", out
    )
    rows = pq.read_table(tmp_path / "t.parquet").to_pylist()
    assert {(row["wiki"], row["title"]): row["topic"] for row in rows} == ids(out)
