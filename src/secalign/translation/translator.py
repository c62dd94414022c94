"""Translate titles with any Transformer encoder-decoder."""

import threading
from collections.abc import Sequence
from pathlib import Path

from secalign.api import checked_title
from secalign.errors import SecalignError
from secalign.release.records import GeneratedTitle
from secalign.translation.seq2seq import Seq2Seq
from secalign.wikimedia.wikis import parse_wiki

DEFAULT_TRANSLATOR = "facebook/m2m100_418M"
MAX_BEAMS = 50
EPOCHS = 3  # of tuning, by default


class Translator:
    """A Hugging Face name, or a folder. It loads on first use, and threads may share it."""

    def __init__(self, model: str | Path = DEFAULT_TRANSLATOR) -> None:
        self._network = Seq2Seq(str(model))
        self._lock = threading.RLock()

    def translate(
        self,
        titles: Sequence[str],
        source: str,
        target: str,
        beams: int = 5,
        best: int = 1,
        length_penalty: float = 1.0,
    ) -> list[list[GeneratedTitle]]:
        """For each title, up to `best` distinct ones. One beam is greedy decoding.

        A score is the log-probability over the number of tokens to the power `length_penalty`.
        """
        if isinstance(titles, str):
            raise TypeError("titles must be a list of strings")
        if not 1 <= best <= beams <= MAX_BEAMS:
            raise SecalignError(
                f"The {best} best titles can't come from {beams} beams. "
                f"Give at least as many beams, and at most {MAX_BEAMS}."
            )
        source, target = parse_wiki(source), parse_wiki(target)
        titles = [" ".join(checked_title(title).split()) for title in titles]
        wanted, size = sorted(set(filter(None, titles)), key=lambda t: (len(t), t)), 64 // beams
        found: dict[str, dict[str, float]] = {"": {}}
        with self._lock:
            prompt = self._network.prompt(source, target)
            for start in range(0, len(wanted), size):
                batch = wanted[start : start + size]
                scored = self._network.search(batch, prompt, beams, length_penalty)
                found |= zip(batch, scored, strict=True)
        return [
            [
                GeneratedTitle(title, text, source, target, round(score, 4), rank)
                for rank, (text, score) in enumerate(list(found[title].items())[:best], 1)
            ]
            for title in titles
        ]

    def draw_attention(self, generated: GeneratedTitle, path: str | Path) -> None:
        """Save a picture of where the decoder looks in the source as it writes each token."""
        from secalign.translation.attention import attention_figure

        with self._lock:
            figure = attention_figure(self._network, generated)
        try:
            figure.savefig(path, dpi=120)
        except ValueError as error:
            raise SecalignError(f"{path}: {error}. Name a .png file.") from error
