"""A picture of the decoder's attention over the source."""

from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure

from secalign.release.records import GeneratedTitle
from secalign.translation.seq2seq import Seq2Seq


def cross_attention(network: Seq2Seq, title: GeneratedTitle) -> tuple[list[str], list[str], Any]:
    """The tokens read and written, and a row of weights for each token written."""
    prompt = network.prompt(title.source_language, title.target_language)
    inputs = network.encode(prompt, [title.source], [title.target])
    with torch.inference_mode():
        layers = network.model(**inputs, output_attentions=True).cross_attentions
    read, written = (
        network.tokenizer.convert_ids_to_tokens(inputs[name][0].tolist())
        for name in ("input_ids", "labels")
    )
    # A task prefix draws much attention and says nothing about the title.
    skipped = len(network.tokenizer.tokenize(prompt.prefix.strip()))
    return read[skipped:], written, torch.cat(layers).mean(dim=(0, 1))[:, skipped:].cpu().numpy()


def attention_figure(network: Seq2Seq, title: GeneratedTitle) -> Figure:
    read, written, weights = cross_attention(network, title)
    figure = Figure(figsize=(3 + 0.4 * len(read), 2 + 0.4 * len(written)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(weights, cmap="Blues", vmin=0, aspect="auto")
    figure.colorbar(image, label="Attention, mean of all heads")
    labels = [[token.lstrip("▁") or "␣" for token in tokens] for tokens in (read, written)]
    axes.set_xticks(np.arange(len(read)), labels[0], rotation=45, ha="right", parse_math=False)
    axes.set_yticks(np.arange(len(written)), labels[1], parse_math=False)
    axes.set(xlabel="Source", ylabel="Generated")
    return figure
