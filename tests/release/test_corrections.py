import json
import unicodedata

import pytest
from support import invoke, query, run

from secalign import Alignments, SecalignError
from secalign.learning.model import source_hash
from secalign.pipeline.runner import run_to
from secalign.release.corrections_file import read_corrections
from secalign.release.verdicts import Standing
from secalign.runtime.selection import Selection

HEADER = "source_language\ttarget_language\tsource\ttarget\tverdict\n"
CLEAN = f"""{HEADER}\
enwiki\tfrwiki\tEarly life\tEnfance\tright
enwiki\tfrwiki\tExternal links\tSur la Toile, ailleurs\tright
enwiki\tfrwiki\tClimate\tClimat\twrong
enwiki\tfrwiki\tEconomy\t\twrong
"""
IN_COMMAS = CLEAN.replace("Sur la Toile, ailleurs", '"Sur la Toile, ailleurs"').replace("\t", ",")


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "corrections.tsv").write_text(content)
        return tmp_path / "corrections.tsv"

    return write


@pytest.mark.parametrize("method", ["hub", "published"])
def test_each_verdict(context, project, file, method):
    run(
        context(
            method=method,
            corrections=file(CLEAN.replace("Enfance", "ENFANCE").replace("Climate", "climate ")),
        ),
        "en",
        "fr",
    )
    found = Alignments(project / "out")

    def answers(title):
        return [
            (a.target, a.rank, a.probability == 1, a.corrected)
            for a in found.lookup(title, "en", "fr")
        ]

    assert answers("Early life")[:2] == [("Enfance", 1, True, True), ("Jeunesse", 2, False, False)]
    for spelling in ("External links", "External Links"):
        assert answers(spelling)[0] == ("Sur la Toile, ailleurs", 1, True, True)
    assert found.explain("External links", "en", "fr")[0].co_occurrences == 0
    assert "Climat" not in [row[0] for row in answers("Climate")]
    assert answers("Economy") == []
    asked = invoke("lookup", "Economy", "--from", "en", "--out", project / "out")
    assert "corrected away" in asked.stderr
    assert found.compare("==Climate==", "==Climat==", "en", "fr").sections[0].state == "missing"
    invoke("export", "--format", "tsv", "--out", project / "out", "--to", project / "rows.tsv")
    assert "Enfance\tenwiki\tfrwiki\t1.0\t1\tTrue" in (project / "rows.tsv").read_text()


def test_a_respelled_title_comes_first_for_cxserver_beside_the_one_in_use(context, project, file):
    rows = 'en\tfr\tEarly life\tJeunèsse\tright\nen\tfr\t"Cast"\t"Les rôles"\tright\n'
    run(context(corrections=file(HEADER + rows)), "en", "fr", to=None)
    invoke("export", "--format", "cxserver", "--out", project / "out", "--to", project / "cx.db")
    sql = "SELECT target_title FROM titles WHERE source_title = ? ORDER BY frequency DESC"
    offered = [title for (title,) in query(project / "cx.db", sql, "Early life")]
    assert offered == ["Jeunèsse", "Jeunesse"]
    assert query(project / "cx.db", sql, "Cast")[0] == ("Les rôles",)


def test_a_changed_file_redoes_only_what_it_touches_and_other_targets_keep_theirs(
    context, project, file
):
    run(context(), "en,es,fr")
    assert run(context(corrections=file(CLEAN)), "en,es,fr") == {"export": ["enwiki"]}
    more = file(
        CLEAN.replace("\n", "\n\n") + "es\tfr\tClima\tMétéo\tright\nen\tes\tCast\tElenco\tright\n"
    )
    assert run(context(corrections=more), "en,es,fr") == {"export": ["enwiki", "eswiki"]}
    assert run(context(corrections=more), "en,es,fr") == {}
    marked = "SELECT count(*) FROM answers WHERE corrected"
    assert query(project / "out/enwiki.sqlite", marked) == [(4,)]
    listed = json.loads((project / "out/manifest.json").read_bytes())["databases"]
    assert [(entry["corrections"] or {}).get("rows") for entry in listed.values()] == [6, 1, None]


def test_rows_that_match_nothing_are_reported_each_time(context, file):
    rows = ["en\tfr\tQwxz\tA\tright", "en\tfr\tCast\tQwxz\twrong", "en\tja\tCast\tA\tright"]
    path = file(CLEAN + "\n".join(rows))
    for _ in ("exported", "cached"):
        assert run_to(context(corrections=path), Selection.parse("en,fr")).notices == [
            f"{path}, line 6 matched nothing: 'Qwxz' is not a known title of enwiki.",
            f"{path}, line 7 matched nothing: 'Cast' has no answer 'Qwxz'.",
            f"{path}, line 8 is kept until enwiki to jawiki is exported.",
        ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\t", ";").replace("\n", "\r\n"),
        "\ufeffOur review\n\n" + CLEAN.replace("wiki", "").replace("right", " Right"),
        unicodedata.normalize("NFD", CLEAN) + CLEAN,
        "".join('"' + line.replace("\t", '"\t"') + '"\n' for line in CLEAN.splitlines()),
        CLEAN.replace("Sur la Toile, ailleurs", '"Sur la Toile,\nailleurs"'),
        CLEAN.replace("verdict", "verdict\tnote").replace("wrong", 'wrong\t"See\n\nthe talk page"'),
        CLEAN.replace("Early life", '"Early\nlife"'),
        f"{CLEAN}\ufeff{CLEAN}",
        CLEAN.replace("Enfance", "Enfance\u200b"),
        CLEAN.replace("source_language", '"source\nlanguage"'),
        IN_COMMAS.replace("verdict", 'verdict,"note\n(optional)"'),
        IN_COMMAS.replace("verdict", "verdict,note").replace("wrong", 'wrong,"Is it?\nNo, it is"'),
        '"Reviewer, date",' + IN_COMMAS.replace("\nenwiki", "\n,enwiki"),
        CLEAN + IN_COMMAS.replace("verdict", "verdict,note"),
        CLEAN.replace("enwiki", "en\tfr\tEarly life\tEnfancé\twrong\nenwiki", 1),
    ],
)
def test_files_as_people_save_them(file, content):
    found, clean = (Standing(read_corrections(file(text))) for text in (content, CLEAN))
    assert list(found) == list(clean) != []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("en\tfr\tearly life\tenfance\twrong", "lines 2 and 6 disagree"),
        ("en\tfr\tEarly life\t\twrong", "lines 2 and 6 disagree"),
        ("en\tfr\tEconomy\tÉconomie\tright", "lines 5 and 6 disagree"),
        ("en\tfr\tCast\t\tright", "line 6: a right row needs a target"),
        ("en\tfr\tCast\tA\tmaybe", "line 6: the verdict is 'maybe'"),
    ],
)
@pytest.mark.cold
def test_a_mistake_is_refused_by_line_before_any_work(context, project, file, line, cause):
    with pytest.raises(SecalignError, match=f"corrections.tsv.*{cause}"):
        run(context(corrections=file(CLEAN + line)), "en,fr")
    assert not (project / "work/artifacts/extract").exists()


def test_training_learns_from_them_and_nothing_scores_them(context, project, file):
    def trained(**given):
        return run_to(
            context(method="published", **given),
            Selection.parse("en,es,fr"),
            "train",
            str(project / "labels.tsv"),
        ).model

    def asked(model):
        return model.card["cross_validation"]["all"]["open"]["sources"]

    path = file(f"{HEADER}en\tfr\tCareer\tCarrière\tright\nen\tfr\tEarly life\tJeunesse\tright\n")
    plain, taught = trained(), trained(corrections=path)
    assert source_hash("enwiki", "earlylife") in taught.trained_on - plain.trained_on
    assert asked(taught) == asked(plain) - 1
    test = [
        "evaluate",
        "--wikis",
        "en,fr",
        "--model",
        plain.folder,
        "--method",
        "published",
        "--json",
    ]
    test += ["--workdir", project / "work", "--dumps", project / "dumps"]
    sources = [
        json.loads(invoke(*test, *more).stdout)["scores"]["all"]["open"]["sources"]
        for more in ([], ["--corrections", path])
    ]
    assert sources[1] == sources[0] - 1
