"""Fine-tune a translator on one direction's titles, test it, and register it."""

import json
import random
import re
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from secalign.digests import fingerprint
from secalign.learning.registry import tracking, versions
from secalign.progress import log, progress_bar
from secalign.runtime.context import Context
from secalign.store.artifact import Artifact
from secalign.translation import quality
from secalign.translation.corpus import Corpus
from secalign.translation.seq2seq import CARD, FORMAT_VERSION, Seq2Seq

VERSION = 1
BATCH = 32
_IGNORED = -100  # a label that the loss leaves out


def tune(context: Context, base: str, corpus: Corpus, epochs: int) -> Artifact:
    network = Seq2Seq(base)
    network.prompt(corpus.source, corpus.target)
    # T5 is trained at far higher rates than other families.
    rate = 5e-4 if "t5" in network.config.model_type else 5e-5
    parameters = {"base": base, "epochs": epochs, "learning_rate": rate, "batch": BATCH}
    inputs = {"base": context.workdir.model_id(base), "corpus": fingerprint(asdict(corpus))}
    name = f"{corpus.source}-{corpus.target}"
    artifact = context.workdir.artifact("tune", name, VERSION, inputs, parameters)
    with context.stage("tune") as report:
        if artifact.is_ready():
            report.cached.append(name)
            return artifact
        counts = {part: len(getattr(corpus, part)) for part in ("mined", "human", "test")}
        log.info("Tuning on %(mined)d mined and %(human)d human pairs", counts)
        with artifact.build(context.scratch) as draft:
            started = time.monotonic()
            card = {
                "format": FORMAT_VERSION,
                "direction": [corpus.source, corpus.target],
                "parameters": parameters | {"corpus": inputs["corpus"]},
                "counts": counts,
                "losses": _fit(network, corpus, epochs, rate),
                "training_seconds": round(time.monotonic() - started),
            }
            network.model.save_pretrained(draft.path)
            network.tokenizer.save_pretrained(draft.path)
            log.info("Testing on %(test)d other titles", counts)
            card["scores"] = quality.compare(corpus, {"untuned": base, "tuned": str(draft.path)})
            (draft.path / CARD).write_text(json.dumps(card, indent=1))
            draft.counts = counts
        report.computed.append(name)
    return artifact


def card_of(tuned: Artifact) -> dict[str, Any]:
    return json.loads((tuned.path / CARD).read_bytes())


def register(context: Context, tuned: Artifact) -> tuple[str, str]:
    """The model's name and version, and its run's path in MLflow's UI."""
    card = card_of(tuned)
    name = "-".join(["secalign-translator", *card["direction"]])
    logged = versions.logged_once(
        context, tuned, name, lambda: _log(context, tuned.path, card, name)
    )
    return f"{name}/{logged['version']}", logged["run"]


def _fit(network: Seq2Seq, corpus: Corpus, epochs: int, rate: float) -> list[float]:
    """Teacher forcing: the decoder reads the right title so far. Returns each epoch's loss."""
    torch.manual_seed(0)
    rng, model = random.Random(0), network.model.train()
    prompt = network.prompt(corpus.source, corpus.target)
    steps = epochs * -(-len(corpus.pairs) // BATCH)
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.1 * steps), 1 - step / steps)
    )
    losses = []
    with progress_bar("tune", steps, " steps") as bar:
        for _ in range(epochs):
            batches, total = _batches(corpus.pairs, rng), 0.0
            for batch in batches:
                inputs = network.encode(prompt, *map(list, zip(*batch, strict=True)))
                inputs["labels"][inputs["labels"] == network.tokenizer.pad_token_id] = _IGNORED
                loss = model(**inputs).loss
                loss.backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
                total += loss.item()
                bar.update()
            losses.append(round(total / len(batches), 4))
    return losses


def _batches(pairs: list[tuple[str, str]], rng: random.Random) -> list[list[tuple[str, str]]]:
    """Of roughly equal lengths, so that little is padding."""
    ordered = sorted(pairs, key=lambda pair: len("".join(pair)) * rng.uniform(0.8, 1.25))
    batches = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    rng.shuffle(batches)
    return batches


def _log(context: Context, folder: Path, card: dict[str, Any], name: str) -> dict[str, str]:
    run_name = f"tune {'-'.join(card['direction'])}"
    with tracking.new_run(context.settings, run_name, {"kind": "tuning"}) as mlflow:
        mlflow.log_params(card["parameters"] | card["counts"])
        for epoch, loss in enumerate(card["losses"], 1):
            mlflow.log_metric("loss", loss, step=epoch)
        for system, scores in card["scores"].items():
            prefix = re.sub(r"\W+", "_", system)
            mlflow.log_metrics({f"{prefix}/{measure}": v for measure, v in scores.items()})
        mlflow.log_artifacts(folder, "translator")
        return tracking.add_version(mlflow, name, mlflow.get_artifact_uri("translator"))
