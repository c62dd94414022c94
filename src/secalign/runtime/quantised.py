"""LaBSE in 8-bit integers on ONNX Runtime, for processors without bfloat16. It needs no torch.

A few channels hold values a hundred times the others', which would leave those no precision. So
their size is moved into the weights (SmoothQuant), and each token gets a scale of its own. That
also makes a title's vector independent of the others in its batch.
"""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper
from scipy.special import ndtr
from tokenizers import Tokenizer

from secalign.arrays import unit
from secalign.runtime.embeddings import WORDS, mapped_tensors

SMOOTHING = 0.5
_WEIGHT_STEPS = 63  # with more, sums of two products overflow on processors without VNNI
_TRIAL_SHAPES = (24, 1), (16, 3), (8, 7)  # made-up titles, and their tokens

_BATCH_TOKENS, _BATCHES_AT_ONCE, _TITLES_AT_ONCE = 768, 48, 100_000
_FILES = [
    *"modules.json config.json sentence_bert_config.json tokenizer.json".split(),
    *("model.safetensors", "2_Dense/model.safetensors"),
]


def labse_folder(name: str) -> Path:
    """The latest revision; or without a network, the one in the local cache."""
    paths = [Path(hf_hub_download(name, file)) for file in _FILES]
    return paths[0].parent


class QuantisedLabse:
    def __init__(self, folder: Path, threads: int) -> None:
        self.config = json.loads((folder / "config.json").read_bytes())
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        limits = json.loads((folder / "sentence_bert_config.json").read_bytes())
        self.tokenizer.enable_truncation(limits["max_seq_length"])
        self.weights = mapped_tensors(folder / "model.safetensors")
        dense = mapped_tensors(folder / "2_Dense/model.safetensors")
        self._dense = dense["linear.weight"].T.copy(), dense["linear.bias"]
        self._threads = threads
        self._session: Any = None

    def exact(self, ids: np.ndarray, peaks: dict[str, np.ndarray] | None = None) -> np.ndarray:
        """In float32. It notes in `peaks` the largest input of each channel of each layer."""
        w, heads = self.weights, self.config["num_attention_heads"]

        def linear(x: np.ndarray, name: str) -> np.ndarray:
            if peaks is not None:
                peaks[name] = np.maximum(np.abs(x).max(axis=0), peaks.get(name, 0))
            return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

        x = self._embedded(ids).reshape(ids.size, -1)
        for layer in self._layers():
            query, key, value = (
                linear(x, f"{layer}.attention.self.{part}")
                .reshape(*ids.shape, heads, -1)
                .swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) / query.shape[3] ** 0.5
            scores = np.exp(scores - scores.max(axis=3, keepdims=True))
            seen = (scores / scores.sum(axis=3, keepdims=True) @ value).swapaxes(1, 2)
            x = x + linear(seen.reshape(x.shape), f"{layer}.attention.output.dense")
            x = self._normed(x, f"{layer}.attention.output")
            wide = linear(x, f"{layer}.intermediate.dense")
            x = self._normed(
                x + linear(wide * ndtr(wide), f"{layer}.output.dense"), f"{layer}.output"
            )
        return self._pooled(x[:: ids.shape[1]])

    def exact_vector(self, title: str) -> np.ndarray:
        return unit(self.exact(np.array([self.tokenizer.encode(title).ids])))[0]

    def batches(self, titles: Sequence[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        """Each thread takes a batch of its own, which scales better than sharing one."""
        batches = list(self._of_equal_length(titles))
        self._session = self._session or (batches and self._start())
        with ThreadPoolExecutor(self._threads) as pool:
            for at in range(0, len(batches), _BATCHES_AT_ONCE):
                some, ids = zip(*batches[at : at + _BATCHES_AT_ONCE], strict=True)
                yield list(chain(*some)), unit(np.concatenate(list(pool.map(self._encode, ids))))

    def _of_equal_length(self, titles: Sequence[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        """So that nothing is padded."""
        for start in range(0, len(titles), _TITLES_AT_ONCE):
            some = [title.strip() for title in titles[start : start + _TITLES_AT_ONCE]]
            ids = [one.ids for one in self.tokenizer.encode_batch_fast(some)]
            lengths = np.array(list(map(len, ids)))
            for length in np.unique(lengths).tolist():
                rows = np.flatnonzero(lengths == length)
                for batch in np.array_split(rows, -(-len(rows) * length // _BATCH_TOKENS)):
                    yield (
                        [titles[start + n] for n in batch],
                        np.array([ids[n] for n in batch], np.int32),
                    )

    def _encode(self, ids: np.ndarray) -> np.ndarray:
        [first_tokens] = self._session.run(None, {"x": self._embedded(ids)})
        return self._pooled(first_tokens[:, 0])

    def _layers(self) -> Sequence[str]:
        return [f"encoder.layer.{n}" for n in range(self.config["num_hidden_layers"])]

    def _embedded(self, ids: np.ndarray) -> np.ndarray:
        words = self.weights[WORDS][ids]
        places = self.weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
        kind = self.weights["embeddings.token_type_embeddings.weight"][0]
        return self._normed(words + places + kind, "embeddings")

    def _normed(self, x: np.ndarray, name: str) -> np.ndarray:
        x = x - x.mean(axis=-1, keepdims=True)
        x /= np.sqrt((x * x).mean(axis=-1, keepdims=True) + self.config["layer_norm_eps"])
        return x * self.weights[f"{name}.LayerNorm.weight"] + self.weights[f"{name}.LayerNorm.bias"]

    def _pooled(self, first_tokens: np.ndarray) -> np.ndarray:
        # einsum's sums don't depend on the batch's size, as BLAS's do.
        return np.tanh(np.einsum("nd,dk->nk", first_tokens, self._dense[0]) + self._dense[1])

    def _start(self) -> Any:
        draw, peaks = np.random.default_rng(0), dict[str, np.ndarray]()
        start, end = self.tokenizer.encode("").ids
        for count, length in _TRIAL_SHAPES:
            words = draw.integers(15_000, 100_000, (count, length))
            self.exact(np.c_[[start] * count, words, [end] * count], peaks)
        graph, x = _Graph(self.weights, peaks, self.config), "x"
        for layer in self._layers():
            x = graph.layer(x, layer, is_last=layer == self._layers()[-1])
        return graph.session(x)


class _Graph:
    def __init__(
        self, weights: dict[str, np.ndarray], peaks: dict[str, np.ndarray], config: dict[str, Any]
    ) -> None:
        self._weights, self._peaks, self._config = weights, peaks, config
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def _op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self._nodes.append(helper.make_node(kind, names, [f"n{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _constant(self, values: np.ndarray) -> str:
        kind, name = helper.np_dtype_to_tensor_dtype(values.dtype), f"c{len(self._constants)}"
        self._constants.append(helper.make_tensor(name, kind, values.shape, values.tobytes(), True))
        return name

    def _linear(self, x: str, *names: str) -> str:
        """Of these layers side by side. The bias is left to the next step."""
        weight = np.concatenate([self._weights[f"{name}.weight"] for name in names])
        smooth = self._peaks[names[0]] ** SMOOTHING / np.abs(weight).max(axis=0) ** (1 - SMOOTHING)
        weight = weight * smooth
        steps = np.abs(weight).max(axis=1) / _WEIGHT_STEPS
        x, last = self._op("Mul", x, 1 / smooth), np.array([-1])
        lowest = self._op("Neg", self._op("ReduceMin", x, last))
        peak = self._op("Max", self._op("ReduceMax", x, last), lowest)
        step, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
        whole = self._op("QuantizeLinear", self._op("Div", x, peak), step, zero)
        rounded = np.rint(weight / steps[:, None]).astype(np.int8).T
        product = self._op(
            "MatMulIntegerToFloat", whole, rounded, step, steps, zero, domain="com.microsoft"
        )
        return self._op("Mul", product, peak)

    def _bias(self, *names: str) -> np.ndarray:
        return np.concatenate([self._weights[f"{name}.bias"] for name in names])

    def _added(self, x: str, inner: str, block: str) -> str:
        norm = (self._weights[f"{block}.LayerNorm.{name}"] for name in ("weight", "bias"))
        more = self._op("Add", self._linear(inner, f"{block}.dense"), self._bias(f"{block}.dense"))
        centred = self._op("Add", x, more)
        centred = self._op("Sub", centred, self._op("ReduceMean", centred, last := np.array([-1])))
        spread = self._op("ReduceMean", self._op("Mul", centred, centred), last)
        spread = self._op("Add", spread, np.array(self._config["layer_norm_eps"], np.float32))
        # Spelled out, this takes a third of the time of the runtime's own layer norm.
        normed = self._op("Mul", centred, self._op("Reciprocal", self._op("Sqrt", spread)))
        return self._op("Add", self._op("Mul", normed, next(norm)), next(norm))

    def layer(self, x: str, name: str, is_last: bool) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        joined, width = self._linear(x, *parts), self._config["hidden_size"]
        three = (
            self._op("Slice", joined, *np.array([[n * width], [n * width + width], [2]]))
            for n in range(3)
        )
        heads = self._config["num_attention_heads"]
        seen = self._op(
            "MultiHeadAttention",
            *three,
            self._bias(*parts),
            num_heads=heads,
            domain="com.microsoft",
        )
        if is_last:  # only the first token is pooled
            x, seen = (self._op("Slice", some, *np.array([[0], [1], [1]])) for some in (x, seen))
        x, inner = self._added(x, seen, f"{name}.attention.output"), f"{name}.intermediate.dense"
        wide = self._op(
            "BiasGelu", self._linear(x, inner), self._bias(inner), domain="com.microsoft"
        )
        return self._added(x, wide, f"{name}.output")

    def session(self, output: str) -> Any:
        shape = ["titles", "tokens", self._config["hidden_size"]]
        given = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "labse", [given], [result], self._constants)
        sets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=sets, ir_version=9)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
