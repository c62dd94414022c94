import json
import re
from dataclasses import replace

import pytest
from support import invoke, run

from secalign.demo.sample import LANGUAGES, translations
from secalign.errors import SecalignError
from secalign.learning.labels.translations import Labels
from secalign.learning.model import shipped_model
from secalign.learning.registry.promotion import judge, regressions
from secalign.methods import METHODS
from secalign.pipeline.runner import featured, run_to
from secalign.runtime.selection import Selection


def scores(overall, large, small):
    def pair(value, sources):
        return {"open": {"sources": sources, "p_at_1": {"value": 0.5}, "p_at_5": {"value": value}}}

    return {
        "all": pair(overall, 500),
        "enwiki-frwiki": pair(large, 100),
        "enwiki-gdwiki": pair(small, 99),
    }


def test_a_challenger_must_be_no_worse_overall_and_on_each_large_pair():
    champion = scores(0.9, 0.9, 0.9)
    assert regressions(scores(0.9, 0.9, 0.1), champion) == []
    assert regressions(scores(0.95, 0.89, 1), champion) == [
        "precision@5 on enwiki-frwiki falls from 0.9000 to 0.8900"
    ]
    assert regressions(scores(0.89, 0.9, 0.9), champion) == [
        "precision@5 on all falls from 0.9000 to 0.8900"
    ]


def test_a_worse_model_stays_registered_with_the_reason(context, project):
    header, *rows = (line.split("\t") for line in (project / "labels.tsv").read_text().splitlines())
    see_also = {row[1]: row[3] for row in rows if row[2] in ("See also", "Voir aussi")}
    wrong = [[*row[:3], see_also[row[1]]] for row in rows]
    (project / "wrong.tsv").write_text("\n".join("\t".join(row) for row in [header, *wrong]))
    for labels in ("labels.tsv", "wrong.tsv"):
        run(context(method="published"), "en,es,fr", labels=project / labels)
    store = ["--workdir", project / "work"]
    test = [*store, "--method", "published", "--wikis", "en,es,fr", "--dumps", project / "dumps"]

    def listed():
        return json.loads(invoke("models", "list", "--json", *store).stdout)

    assert "rejected: against shipped-published" in invoke("models", "promote", 2, *test).stderr
    assert invoke("models", "promote", 1, "--force", *test).exit_code == 0
    assert invoke("models", "promote", 2, *test).exit_code == 1
    assert [version["aliases"] for version in listed()] == ["champion", ""]
    assert listed()[1]["decision"].startswith("rejected: against secalign-published/1")
    compared = invoke("models", "compare", "champion", 2, *test).stdout.splitlines()
    assert [line.split()[0] for line in compared[2:4]] == [
        "secalign-published/1",
        "secalign-published/2",
    ]
    assert invoke("models", "promote", 2, "--force", *test).exit_code == 0
    assert [version["aliases"] for version in listed()] == ["", "champion"]
    assert invoke("models", "promote", 9, "--force", *test).exit_code == 1


@pytest.mark.cold
def test_a_champion_of_older_features_is_refused_for_runs_but_can_be_challenged(
    context, project, monkeypatch
):
    store = ["--workdir", project / "work", "--method", "published"]
    test = [*store, "--wikis", "en,es,fr", "--dumps", project / "dumps"]
    run(context(method="published"), "en,es,fr", labels=project / "labels.tsv")
    assert invoke("models", "promote", 1, "--force", *store).exit_code == 0
    monkeypatch.setitem(METHODS, "published", replace(METHODS["published"], features_version=2))

    with pytest.raises(SecalignError, match=r"version 1.*version 2.*secalign train"):
        run(context(method="published"), "en,ja")
    assert not (project / "work/artifacts/extract/jawiki").exists()

    run_to(
        context(method="published"),
        Selection.parse("en,es,fr"),
        "train",
        str(project / "labels.tsv"),
    )
    promoted = invoke("models", "promote", 2, *test)
    assert "promoted: against secalign-published/1, on their recorded cross-val" in promoted.stdout

    monkeypatch.setitem(METHODS, "published", replace(METHODS["published"], features_version=3))
    run_to(
        context(method="published"),
        Selection.parse("en,es,fr"),
        "train",
        str(project / "labels.tsv"),
    )
    assert "by the champion's recorded test" in invoke("models", "promote", 3, *test).stdout


def test_a_narrow_test_replaces_no_champion_and_a_repeated_one_keeps_its_reason(context, project):
    store = ["--workdir", project / "work", "--method", "published"]

    def promote(version, wikis):
        return invoke(
            "models", "promote", version, *store, "--wikis", wikis, "--dumps", project / "dumps"
        ).output

    for wikis in ("en,es,fr,ru", "en,es,fr"):
        run(context(method="published"), wikis, labels=project / "labels.tsv")
    assert "but promotion needs 50" in promote(1, "en,fr")
    assert "against shipped-published" in promote(1, "en,es,fr,ru")
    invoke("models", "promote", 1, "--force", *store)
    for _ in range(2):
        assert "rejected" in (said := promote(2, "en,es,fr")) and "not on 6 of the 12 pairs" in said
    assert "champion already" in promote(1, "en,es,fr,ru")
    listed = json.loads(invoke("models", "list", "--json", *store[:2]).stdout)
    assert listed[0]["decision"].startswith("promoted: ")


def test_a_first_model_that_ranks_as_well_but_is_surer_when_wrong_is_rejected(aligned, project):
    shipped = shipped_model("hub")
    shipped.copy_to(folder := project / "bold")
    card = shipped.card | {"trained_on": ""}
    card["confidence"] = card["confidence"] | {"intercept": card["confidence"]["intercept"] + 5}
    (folder / "model.json").write_text(json.dumps(card))
    labels = Labels("half of them wrong").add(
        (*row[:3], row[3] if len(row[2]) % 2 else "Qwxz") for row in translations(held_out=True)
    )
    ways = featured(context := aligned(), Selection.parse(LANGUAGES))
    verdict = judge(context, ways, labels, str(folder))
    assert not verdict.accepted and "precision" not in verdict.reason
    assert re.search(
        r"against shipped-hub.*wrong answers above 0.9 rise.*Brier score rises", verdict.reason
    )
