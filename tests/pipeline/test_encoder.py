import numpy as np
import pytest
from support import run

from secalign.errors import SecalignError
from secalign.settings import LABSE
from secalign.stages.embed.encoder import encode, load_encoder
from secalign.workflow.steps import chosen_model

OTHER_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def test_batches_by_length_give_the_vectors_of_plain_encoding():
    from sentence_transformers import SentenceTransformer

    titles = ["Life", "Early life and education", "生い立ち", "Works", "Ранние годы"]
    model = load_encoder(LABSE)
    batches = list(encode(model, titles))
    vectors = {title: vector for batch in batches for title, vector in zip(*batch, strict=True)}
    plain = SentenceTransformer(LABSE).encode(titles, normalize_embeddings=True)
    assert ["Life", "Works"] in [batch for batch, _ in batches]
    assert np.sum([vectors[title] for title in titles] * plain, axis=1).min() > 0.99


def test_a_model_refuses_another_encoder_before_any_long_work(context, project):
    with pytest.raises(
        SecalignError, match=f"trained with the encoder {LABSE}, not {OTHER_ENCODER}"
    ):
        run(context(encoder=OTHER_ENCODER), "en,fr")
    assert not (project / "work/artifacts/extract").exists()


def test_the_same_encoder_in_a_folder_is_accepted(context, tmp_path):
    from sentence_transformers import SentenceTransformer

    folder = str(tmp_path / "labse")
    SentenceTransformer(LABSE).save(folder)
    assert chosen_model(context(encoder=folder)).card["encoder"] == LABSE != folder
