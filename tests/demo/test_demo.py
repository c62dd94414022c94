import pytest
from support import command

from secalign.learning.evaluation.metrics import summarise
from secalign.learning.labels.translations import read_labels
from secalign.learning.model import shipped_model
from secalign.learning.ranker.examples import Examples, Joiner
from secalign.pipeline.runner import featured
from secalign.runtime.selection import Selection


@pytest.mark.cold
def test_the_demo(project):
    """The one whole run on Spark, from dumps to the report."""
    result = command("demo", "--dir", project)
    assert result.returncode == 0, result.stderr
    assert "WARN" not in result.stderr
    for expected in ("invented", "Primeros años", "Экономика", "secalign run --wikis"):
        assert expected in result.stdout


def test_the_sample_tells_the_methods_apart(context, project):
    def precision(method):
        selection = Selection.parse("en,ja,ru")
        directions, labels = (
            featured(context(method=method), selection),
            read_labels(project / "labels.tsv"),
        )
        examples = Examples.join([Joiner(labels).examples(way) for way in directions])
        ranks = examples.answer_ranks(examples.scored_by(shipped_model(method)))
        return summarise(examples.queries, ranks)["all"]["open"]["p_at_1"]["value"]

    published, hub = precision("published"), precision("hub")
    assert published + 0.05 < hub < 1
