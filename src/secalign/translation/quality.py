"""BLEU, chrF and exact match of generated titles, against human labels."""

from itertools import zip_longest
from typing import Any

from sacrebleu import BLEU, CHRF

from secalign.translation.corpus import Corpus
from secalign.translation.translator import Translator

BEAMS = 5
MEASURES = {"bleu": "BLEU", "chrf": "chrF", "exact_at_1": "Exact at 1", "exact_at_5": "Exact at 5"}
_WITHOUT_SPACES = {
    f"{code}wiki" for code in "bo gan ja km lo my th wuu zh zh_classical zh_yue".split()
}

Table = dict[str, dict[str, float]]  # by system, then by measure; all are out of 100


def measure(guesses: list[list[str]], references: list[list[str]], target: str) -> dict[str, float]:
    """Each title's guesses, best first, and all of its right answers."""
    first = [next(iter(found), "") for found in guesses]
    streams: Any = list(zip_longest(*references))
    bleu = BLEU(tokenize="char" if target in _WITHOUT_SPACES else "13a", effective_order=True)
    scores = {
        "bleu": bleu.corpus_score(first, streams).score,
        "chrf": CHRF().corpus_score(first, streams).score,
    }
    for cutoff in (1, 5):
        hits = [bool({*g[:cutoff]} & {*r}) for g, r in zip(guesses, references, strict=True)]
        scores[f"exact_at_{cutoff}"] = 100 * sum(hits) / len(hits)
    return {name: round(score, 1) for name, score in scores.items()}


def compare(corpus: Corpus, models: dict[str, str]) -> Table:
    if not corpus.test:
        return {}
    titles, references = list(corpus.test), list(corpus.test.values())
    guesses = {"copy the source": [[title] for title in titles]}
    for name, model in models.items():
        translator = Translator(model)
        for search, beams in (("greedy", 1), (f"{BEAMS} beams", BEAMS)):
            found = translator.translate(titles, corpus.source, corpus.target, beams, beams)
            guesses[f"{name}, {search}"] = [[title.target for title in best] for best in found]
    return {system: measure(found, references, corpus.target) for system, found in guesses.items()}
