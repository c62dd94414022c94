"""A Transformer encoder-decoder with its tokenizer, each loaded when it is first needed."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

from secalign.errors import NotFoundError, SecalignError
from secalign.hardware import usable_hardware
from secalign.translation.languages import Prompt, prompt_for

FORMAT_VERSION = 1
CARD = "secalign.json"  # in the folder of a tuned model
MAX_TOKENS = 128


class Seq2Seq:
    def __init__(self, name: str) -> None:
        self.name = str(Path(name).expanduser()) if name.startswith("~") else name

    def search(
        self, titles: list[str], prompt: Prompt, beams: int, length_penalty: float
    ) -> list[dict[str, float]]:
        """Each title's translations with their scores, best first."""
        inputs = self.encode(prompt, titles)
        search = {"length_penalty": length_penalty, "early_stopping": False} if beams > 1 else {}
        result = self.model.generate(
            **inputs,
            **search,
            num_beams=beams,
            num_return_sequences=beams,
            do_sample=False,
            forced_bos_token_id=prompt.first_token,
            max_length=min(2 * inputs["input_ids"].shape[1] + 8, MAX_TOKENS),
            return_dict_in_generate=True,
            output_scores=True,
        )
        if beams > 1:
            scores = result.sequences_scores
        else:
            steps = self.model.compute_transition_scores(
                result.sequences, result.scores, None, True
            )
            written = result.sequences[:, 1:] != self.tokenizer.pad_token_id
            scores = steps.where(written, 0).sum(1) / written.sum(1).clamp(1) ** length_penalty
        texts = self.tokenizer.batch_decode(result.sequences, skip_special_tokens=True)
        found: list[dict[str, float]] = [{} for _ in titles]
        for number, (text, score) in enumerate(zip(texts, scores.tolist(), strict=True)):
            if text.strip():
                found[number // beams].setdefault(" ".join(text.split()), score)
        return found

    def prompt(self, source: str, target: str) -> Prompt:
        if self.card and self.card["direction"] != [source, target]:
            raise NotFoundError(
                f"{self.name} was tuned for {' to '.join(self.card['direction'])}, not {source} "
                f"to {target}. Choose another --translator."
            )
        return prompt_for(self.name, self.config, self.tokenizer, source, target)

    def encode(self, prompt: Prompt, titles: list[str], answers: list[str] | None = None) -> Any:
        if prompt.source_code:
            self.tokenizer.src_lang = prompt.source_code
            self.tokenizer.tgt_lang = prompt.target_code
        return self.tokenizer(
            [prompt.prefix + title for title in titles],
            text_target=answers,
            padding=True,
            truncation=True,
            max_length=MAX_TOKENS,
            return_tensors="pt",
        ).to(self.model.device)

    @cached_property
    def card(self) -> dict[str, Any] | None:
        path = Path(self.name, CARD)
        try:
            card = json.loads(path.read_bytes()) if path.is_file() else None
        except ValueError as error:
            raise SecalignError(f"{path} is damaged. Copy or tune the model again.") from error
        if card and card["format"] > FORMAT_VERSION:
            raise SecalignError(f"{self.name} was made by a newer secalign. Upgrade to use it.")
        return card

    @cached_property
    def config(self) -> Any:
        config = self._load("AutoConfig")
        if not config.is_encoder_decoder:
            raise SecalignError(
                f"{self.name} is not an encoder-decoder. Choose another --translator."
            )
        return config

    @cached_property
    def tokenizer(self) -> Any:
        return self._load("AutoTokenizer")

    @cached_property
    def model(self) -> Any:
        import torch

        model = self._load("AutoModelForSeq2SeqLM", attn_implementation="eager", dtype="float32")
        return model.to(usable_hardware().device if torch.cuda.is_available() else "cpu")

    def _load(self, kind: str, **options: Any) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()
        try:
            return getattr(transformers, kind).from_pretrained(self.name, **options)
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise SecalignError(
                f"The translator {self.name} can't be loaded: {cause} "
                "Check --translator and the network."
            ) from error
