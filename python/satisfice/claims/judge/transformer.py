"""The forward pass of a DeBERTa-v3, RoBERTa or BERT classifier, in NumPy.

PyTorch would add gigabytes to an install, and these models are not all published as ONNX.
The attention of DeBERTa is that of He, Liu, Gao and Chen (ICLR 2021).
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
# A text's token ids, and which of the pair each token is from.
Encoded = tuple[Sequence[int], Sequence[int]]

_MAX_TOKENS = 512
_ROBERTA = ("roberta", "classifier.dense", "classifier.out_proj")
# By model type: the prefix of the encoder's weights, and the two layers of the classifier.
_LAYOUTS = {
    "deberta-v2": ("deberta", "pooler.dense", "classifier"),
    "bert": ("bert", "pooler.dense", "classifier"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}


def is_supported(config: Mapping[str, Any]) -> bool:
    """Whether the configuration asks for nothing that this forward pass leaves out."""
    kind = config.get("model_type")
    wanted: dict[str, object] = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
    if kind == "deberta-v2":
        wanted |= {"conv_kernel_size": 0, "pooler_hidden_act": "gelu", "type_vocab_size": 0}
        wanted |= {"embedding_size": config.get("hidden_size"), "max_relative_positions": -1}
        terms = str(config.get("pos_att_type")).lower()
        version_3 = (
            config.get("relative_attention")
            and config.get("share_att_key")
            and config.get("position_biased_input") is False
            and config.get("norm_rel_ebd") == "layer_norm"
            and config.get("position_buckets", 0) > 0
        )
        if not (version_3 and "c2p" in terms and "p2c" in terms):
            return False
    return kind in _LAYOUTS and all(config.get(key, it) == it for key, it in wanted.items())


class Transformer:
    """A sequence classifier. It keeps no state between calls, so threads may share it."""

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, NDArray[np.floating[Any]]]
    ) -> None:
        prefix, self._pooler, self._classifier = _LAYOUTS[config["model_type"]]
        self._weights = {name.removeprefix(f"{prefix}."): it for name, it in weights.items()}
        self._heads = int(config["num_attention_heads"])
        self._epsilon = float(config["layer_norm_eps"])
        self._layers = [f"encoder.layer.{n}." for n in range(config["num_hidden_layers"])]
        self._first_position = config["pad_token_id"] + 1 if prefix == "roberta" else 0
        positions = int(config["max_position_embeddings"])
        self.max_tokens = min(_MAX_TOKENS, positions - self._first_position)
        self._relative: dict[str, tuple[_Floats, ...]] = {}
        self._suffix = "_proj" if prefix == "deberta" else ""
        if prefix == "deberta":
            self._buckets = _bucket_table(config["position_buckets"], positions, self.max_tokens)
            table = self._norm("encoder.LayerNorm", self._weights["encoder.rel_embeddings.weight"])
            self._relative = {
                layer: tuple(self._project(layer, role, table) for role in ("query", "key"))
                for layer in self._layers
            }

    def probabilities(self, texts: Sequence[Encoded]) -> _Floats:
        """A row for each text. Their tokens are stacked, so that nothing is padded."""
        starts = np.cumsum([0, *(len(ids) for ids, _ in texts)])
        hidden = self._norm("embeddings.LayerNorm", np.vstack([self._embed(*t) for t in texts]))
        for layer in self._layers:
            query, key, value = (self._project(layer, r, hidden) for r in ("query", "key", "value"))
            mixed = np.vstack(
                [
                    self._attend(layer, query[:, a:b], key[:, a:b], value[:, a:b])
                    for a, b in pairwise(starts)
                ]
            )
            if layer == self._layers[-1]:  # the classifier reads only each text's first token
                mixed, hidden = mixed[starts[:-1]], hidden[starts[:-1]]
            hidden = self._add(f"{layer}attention.output", mixed, hidden)
            wide = _gelu(self._linear(f"{layer}intermediate.dense", hidden))
            hidden = self._add(f"{layer}output", wide, hidden)
        pooled = self._linear(self._pooler, hidden)
        pooled = _gelu(pooled) if self._relative else np.tanh(pooled)
        return _softmax(self._linear(self._classifier, pooled))

    def _embed(self, ids: Sequence[int], segments: Sequence[int]) -> _Floats:
        table = self._weights["embeddings.word_embeddings.weight"]
        hidden: _Floats = table[list(ids)].astype(np.float32)
        if not self._relative:
            places = self._first_position + np.arange(len(ids))
            hidden += self._weights["embeddings.position_embeddings.weight"][places]
            kinds = self._weights["embeddings.token_type_embeddings.weight"]
            hidden += kinds[np.minimum(segments, len(kinds) - 1)]
        return hidden

    def _attend(self, layer: str, query: _Floats, key: _Floats, value: _Floats) -> _Floats:
        _, count, width = query.shape
        scores = query @ key.mT
        if self._relative:
            places = np.arange(count)
            buckets = self._buckets[places[:, None] - places + self.max_tokens]
            low, high = buckets.min(), buckets.max() + 1
            queries, keys = (table[:, low:high] for table in self._relative[layer])
            for content, table, rows in ((query, keys, places[:, None]), (key, queries, places)):
                by_distance = (content @ table.mT).reshape(self._heads, -1)
                scores += by_distance.take(rows * (high - low) + buckets - low, axis=1)
        scores *= (width * (3 if self._relative else 1)) ** -0.5
        mixed: _Floats = (_softmax(scores) @ value).transpose(1, 0, 2).reshape(count, -1)
        return mixed

    def _project(self, layer: str, role: str, hidden: Any) -> _Floats:
        """Queries, keys or values, as (heads, tokens, width)."""
        flat = self._linear(f"{layer}attention.self.{role}{self._suffix}", hidden)
        return flat.reshape(len(flat), self._heads, -1).transpose(1, 0, 2)

    def _add(self, block: str, update: _Floats, hidden: _Floats) -> _Floats:
        summed = self._linear(f"{block}.dense", update)
        summed += hidden
        return self._norm(f"{block}.LayerNorm", summed)

    def _linear(self, name: str, hidden: Any) -> _Floats:
        result: _Floats = hidden @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _norm(self, name: str, hidden: Any) -> _Floats:
        result: _Floats = hidden - hidden.mean(axis=1, keepdims=True)
        result /= np.sqrt(np.vecdot(result, result)[:, None] / result.shape[1] + self._epsilon)
        result *= self._weights[f"{name}.weight"]
        result += self._weights[f"{name}.bias"]
        return result


def _bucket_table(buckets: int, positions: int, reach: int) -> NDArray[np.intp]:
    """The embedding's row for each distance from -reach: exact when near, logarithmic when far."""
    distances, near = np.arange(-reach, reach + 1), buckets // 2
    sizes = np.maximum(np.abs(distances), near)
    far = np.ceil(np.log(sizes / near) / np.log((positions - 1) / near) * (near - 1)) + near
    signed = np.where(sizes > near, far * np.sign(distances), distances).astype(np.intp)
    return np.clip(signed + buckets, 0, 2 * buckets - 1)


def _gelu(values: _Floats) -> _Floats:
    """In place. NumPy has no erf; this tanh of a polynomial is within 0.0001 of the exact form."""
    for start in range(0, len(values), 16):  # a few rows at a time stay in the processor's cache
        rows = values[start : start + 16]
        squares = np.minimum(rows * rows, 50)
        rows *= 0.5 + 0.5 * np.tanh(rows * (0.797508 + squares * (0.0370056 - 0.0003515 * squares)))
    return values


def _softmax(scores: _Floats) -> _Floats:
    scores -= scores.max(axis=-1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=-1, keepdims=True)
    return scores
