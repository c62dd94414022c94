import io
import json
from types import SimpleNamespace

import pytest
from support import invoke

from secalign import Alignments, SecalignError, Translator
from secalign.translation.languages import prompt_for
from secalign.translation.seq2seq import Seq2Seq

T5 = "google-t5/t5-small"
UNKNOWN = "The river and the bridge"


@pytest.fixture(scope="module")
def t5():
    return Translator(T5)


def test_greedy_and_beam_search_score_a_title_alike(t5):
    titles = ["History", "", "Early life and education"]
    [greedy], nothing, _ = t5.translate(titles, "en", "fr", beams=1)
    [ranked] = t5.translate(["History"], "en", "fr", beams=5, best=4)
    assert greedy.target in {"Histoire", "Historique"}
    assert nothing == []
    assert [one.rank for one in ranked] == [1, 2, 3, 4]
    assert [one.score for one in ranked] == sorted((one.score for one in ranked), reverse=True)
    assert {one.target: one.score for one in ranked}[greedy.target] == pytest.approx(
        greedy.score, abs=1e-3
    )


def test_length_normalisation_divides_by_the_number_of_tokens(t5):
    [[total]], [[mean]] = (t5.translate([UNKNOWN], "en", "de", 1, 1, power) for power in (0, 1))
    tokens = len(Seq2Seq(T5).tokenizer(mean.target)["input_ids"])
    assert total.score == pytest.approx(tokens * mean.score, abs=0.01)


def test_the_command_marks_titles_and_draws_attention(tmp_path):
    arguments = ["--from", "en", "--to", "fr", "--translator", T5, "--beams", 2, "--json"]
    result = invoke("translate", r"Cost in $\\x$", *arguments, "--attention", tmp_path / "a.png")
    assert [one["generated"] for one in json.loads(result.stdout)] == [True, True]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("model", "wikis", "message"),
    [
        (T5, ("en", "ja"), "can't translate into jawiki; it has de, fr, ro"),
        (T5, ("fr", "en"), "can't translate from frwiki"),
        ("sentence-transformers/LaBSE", ("en", "fr"), "not an encoder-decoder"),
        ("./no/such/folder", ("en", "fr"), "can't be loaded"),
    ],
)
def test_refusals(model, wikis, message):
    with pytest.raises(SecalignError, match=message):
        Translator(model).translate(["History"], *wikis)


@pytest.fixture(scope="module")
def tiny_m2m100(tmp_path_factory):
    """The real architecture and tokenizer class, with random weights."""
    import sentencepiece
    import torch
    from transformers import M2M100Config, M2M100ForConditionalGeneration, M2M100Tokenizer

    folder, pieces = tmp_path_factory.mktemp("m2m100"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["History Histoire"]), model_writer=pieces, model_type="char"
    )
    (folder / "pieces").write_bytes(pieces.getvalue())
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *"▁Historye"]
    (folder / "vocab").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    M2M100Tokenizer(str(folder / "vocab"), str(folder / "pieces")).save_pretrained(folder)
    sizes = {
        f"{side}_{name}": 2
        for side in ("encoder", "decoder")
        for name in ("layers", "attention_heads", "ffn_dim")
    }
    torch.manual_seed(0)
    M2M100ForConditionalGeneration(
        M2M100Config(vocab_size=130, d_model=8, **sizes)
    ).save_pretrained(folder)
    return Seq2Seq(str(folder))


@pytest.mark.parametrize(
    ("wiki", "code"),
    [("fr", "fr"), ("no", "no"), ("simple", "en"), ("be_x_old", "be"), ("nso", "ns"), ("tl", "tl")],
)
def test_m2m100_is_told_both_languages(tiny_m2m100, wiki, code, monkeypatch):
    seen, generate = {}, tiny_m2m100.model.generate

    def watch(**given):
        result = generate(**given)
        seen.update(read=given["input_ids"][0, 0], written=result.sequences[0, 1])
        return result

    monkeypatch.setattr(tiny_m2m100.model, "generate", watch)
    prompt = tiny_m2m100.prompt("jawiki", f"{wiki}wiki")
    tiny_m2m100.search(["History"], prompt, 2, 1)
    seen["taught"] = tiny_m2m100.encode(prompt, ["History"], ["Histoire"])["labels"][0, 0]
    tokens = tiny_m2m100.tokenizer.convert_ids_to_tokens(list(map(int, seen.values())))
    assert tokens == ["__ja__", f"__{code}__", f"__{code}__"]


@pytest.mark.parametrize("wiki", ["extwiki", "nnwiki", "zh_yuewiki", "roa_tarawiki", "arzwiki"])
def test_a_related_language_does_not_stand_in(tiny_m2m100, wiki):
    with pytest.raises(SecalignError, match=f"can't translate into {wiki}"):
        tiny_m2m100.prompt("enwiki", wiki)


def test_the_fallback_is_used_only_below_the_threshold_and_is_marked(sample, t5):
    before = (sample / "out/enwiki.sqlite").read_bytes()
    alignments = Alignments(sample / "out", t5)
    assert alignments.fallback("Climate", "en", "fr") is None
    assert Alignments(sample / "out", t5, threshold=1).fallback("Climate", "en", "fr").generated
    article = f"== Climate ==\n== {UNKNOWN} =="
    known, unknown = alignments.compare(article, "", "en", "fr").missing
    assert (known.generated, unknown.generated, unknown.probability) == (False, True, None)
    assert "pont" in unknown.suggestion
    assert alignments.compare(article, "", "en", "ja").missing[1].suggestion is None

    arguments = ["--from", "en", "--to", "fr", "--out", sample / "out", "--translator", T5]
    [answer] = json.loads(invoke("lookup", UNKNOWN, *arguments, "--json").stdout)
    assert (answer["generated"], answer["probability"], answer["rank"]) == (True, None, None)
    assert (sample / "out/enwiki.sqlite").read_bytes() == before


def test_nllb_gets_each_wikis_own_code():
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

    tokenizer = SimpleNamespace(
        src_lang="", all_special_tokens=FAIRSEQ_LANGUAGE_CODES, convert_tokens_to_ids=len
    )
    codes = [
        prompt_for("NLLB", None, tokenizer, "enwiki", f"{code}wiki").target_code[:3]
        for code in "ko azb crh ps qu ff sat tw sh sr".split()
    ]
    assert codes == "kor azb crh pbt quy fuv sat twi bos srp".split()
