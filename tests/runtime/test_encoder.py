import os
import shutil

import numpy as np
import pytest
from support import query, run

from secalign.errors import SecalignError
from secalign.learning.registry.versions import usable_model
from secalign.pipeline.runner import run_to
from secalign.runtime import encoder, encoder_process
from secalign.runtime.embeddings import encoder_file
from secalign.runtime.selection import Selection
from secalign.runtime.settings import LABSE
from secalign.runtime.torch_encoder import encode, load_encoder
from secalign.store.vectors import PROBE

pytestmark = pytest.mark.encodes

OTHER_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def test_batches_by_length_give_the_vectors_of_plain_encoding():
    from sentence_transformers import SentenceTransformer

    titles = ["Life", "Early life and education", "生い立ち", "Works", "Ранние годы"]
    model = load_encoder(LABSE, "float32", "cpu", 2)
    batches = list(encode(model, titles))
    vectors = {title: vector for batch in batches for title, vector in zip(*batch, strict=True)}
    plain = SentenceTransformer(LABSE).encode(titles, normalize_embeddings=True)
    assert ["Life", "Works"] in [batch for batch, _ in batches]
    assert np.sum([vectors[title] for title in titles] * plain, axis=1).min() > 0.99


def test_integers_give_nearly_the_same_vectors_whatever_the_batch():
    titles = ["Life", "Early life and education", "生い立ち", "Works", "Ранние годы", "المناخ"]
    probe, in_integers = encoder_process.load(LABSE, "int8", "cpu", 2)
    [(order, vectors)], [(_, [alone])] = in_integers(titles), in_integers(["Works"])
    plain = {
        t: v
        for batch in encode(load_encoder(LABSE, "float32", "cpu", 2), [PROBE, *titles])
        for t, v in zip(*batch, strict=True)
    }
    assert np.sum([plain[title] for title in order] * vectors, axis=1).min() > 0.98
    assert np.array_equal(alone, vectors[order.index("Works")])
    assert probe @ plain[PROBE] > 0.999


@pytest.mark.cold
def test_a_model_refuses_another_encoder_before_any_long_work(context, project):
    with pytest.raises(
        SecalignError, match=f"trained with the encoder {LABSE}, not {OTHER_ENCODER}"
    ):
        run(context(encoder=OTHER_ENCODER), "en,fr")
    assert not (project / "work/artifacts/extract").exists()


def link_to(original, link):
    os.symlink(os.path.realpath(original), link)  # noqa: PTH211


def test_the_same_encoder_in_a_folder_is_accepted(context, tmp_path):
    folder = str(tmp_path / "labse")
    shutil.copytree(encoder_file(LABSE, "modules.json").parent, folder, copy_function=link_to)
    assert usable_model(context(encoder=folder), None).card["encoder"] == LABSE != folder


def pretend_that_another_encoder_filled_the_store(context):
    with encoder.open_store(context) as store:
        store.add([PROBE], -store.matrix([PROBE]))
    return encoder.store_path(context)


@pytest.mark.cold
def test_new_titles_are_never_added_to_another_encoders_vectors(context, monkeypatch):
    monkeypatch.setattr(encoder, "downloaded_revision", lambda name: None)
    old = pretend_that_another_encoder_filled_the_store(context())
    query(old, "DELETE FROM vectors WHERE title = 'Plot'")
    kept = query(old, "SELECT * FROM vectors")
    with pytest.raises(SecalignError, match=r"has changed\. Run again"):
        run_to(context(), Selection(["enwiki"], []), "embed")
    assert query(old, "SELECT * FROM vectors") == kept
    assert encoder.encoder_id(context()) == f"{LABSE}#2"
    assert encoder.store_path(context()) != old


def test_a_new_revision_is_examined_even_if_no_title_is_new(context, monkeypatch):
    assert encoder.encoder_id(context()) == LABSE
    pretend_that_another_encoder_filled_the_store(context())
    with pytest.raises(SecalignError, match="as it was before it changed"):
        usable_model(context(), None)
    monkeypatch.setattr(encoder, "downloaded_revision", lambda name: "a later one")
    assert encoder.encoder_id(context()) == f"{LABSE}#2"


def test_float_takes_no_stored_vector_of_a_rougher_arithmetic(context, monkeypatch):
    asked, english = [], Selection(["enwiki"], [])

    def encode_ones(context, store, titles):
        asked.extend(titles)
        store.add(sorted(titles), np.ones((len(titles), 4)))

    monkeypatch.setattr(encoder, "_run_encoder", encode_ones)
    assert run_to(context(), english, "embed").context.reports["embed"].cached
    for outcome in ("computed", "cached"):
        done = run_to(context(precision="float"), english, "embed").context.reports["embed"]
        assert getattr(done, outcome) == ["enwiki"]
    assert asked.count("History") == 1
    assert run_to(context(), english, "embed").context.reports["embed"].cached
