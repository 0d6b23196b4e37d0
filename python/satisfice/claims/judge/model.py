"""Loads an entailment model from the Hugging Face hub or a folder, as a judge."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satisfice.inputs.documents import read_json
from satisfice.inputs.errors import InputError

if TYPE_CHECKING:
    from satisfice.claims.judge.transformer import Encoded

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

# From (passage, claim) pairs to (entails, contradicts) probabilities.
Judge = Callable[[list[tuple[str, str]]], Sequence[Sequence[float]]]

_PACKAGES = ("huggingface_hub", "safetensors", "tokenizers")
_INSTALL = 'A judge needs the "nli" extra. Install it with: pip install "satisfice[nli]"'
_USE_ANOTHER = f"Use another model, such as {DEFAULT_MODEL}."
# Tokens in one pass. More are no faster, and take more memory.
_BATCH_TOKENS = 768


def load_judge(model: str | os.PathLike[str] | None = None) -> Judge:
    """Loads a local entailment model, to pass as `judge=`. It needs the `nli` extra.

    The model is downloaded once, and after that loads without the network. No code from the
    hub is run.

    Args:
        model: A name on the Hugging Face hub, or a folder with `config.json`, `tokenizer.json`
            and `model.safetensors`. It must be a DeBERTa-v3, RoBERTa or BERT classifier with an
            `entailment` label. The default is `MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli`.

    Returns:
        A function from `(passage, claim)` pairs to `(entails, contradicts)` probabilities.

    Raises:
        InputError: The model cannot be had, or is not such a model.
        ModuleNotFoundError: The extra is not installed.

    >>> judge = load_judge()
    >>> [(entails, contradicts)] = judge([("Acme bought Globex.", "Globex has a new owner.")])
    >>> entails > 0.9 > contradicts
    True
    """
    if missing := [package for package in _PACKAGES if find_spec(package) is None]:
        raise ModuleNotFoundError(_INSTALL, name=missing[0])
    from satisfice.claims.judge.transformer import is_supported

    name = DEFAULT_MODEL if model is None else os.fspath(model)
    config = read_json(_file(name, "config.json"))
    labels = _label_columns(name, config if isinstance(config, dict) else {})
    if not is_supported(config):
        raise InputError(
            f"{name}: only DeBERTa-v3, RoBERTa and BERT models can be run, and this is another "
            f"kind. {_USE_ANOTHER} Or run it yourself, in a function passed as judge=."
        )
    tokenizer, weights = _file(name, "tokenizer.json"), _file(name, "model.safetensors")
    try:
        judge = _ModelJudge(config, tokenizer, weights, labels)
        judge([("A", "A")])  # so that weights which do not fit fail here, and not in a request
    except Exception as error:  # the readers raise bare Exceptions
        raise InputError(
            f"{name}: its files are damaged or do not fit config.json ({type(error).__name__}: "
            f"{str(error)[:200]}). Delete {weights.parent} and download it again. {_USE_ANOTHER}"
        ) from None
    return judge


class _ModelJudge:
    """Tokenizes pairs, and runs the classifier on them in batches."""

    def __init__(
        self, config: Mapping[str, Any], tokenizer: Path, weights: Path, labels: tuple[int, int]
    ) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer

        from satisfice.claims.judge.transformer import Transformer

        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        arrays = {}
        with safe_open(weights, "numpy") as file:
            for name in file.keys():  # noqa: SIM118
                # Most of the weights are word embeddings, of which a text needs a few rows.
                array = file.get_tensor(name)
                arrays[name] = array if "word_embed" in name else array.astype("f4", copy=False)
        self._transformer = Transformer(config, arrays)
        self._labels = labels

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        entails, contradicts = self._labels
        encoded = [self._encoded(*pair) for pair in pairs]
        rows = (
            row
            for batch in _batches([text for text in encoded if text])
            for row in self._transformer.probabilities(batch).tolist()
        )
        scores = ([*next(rows), 0.0] if text else None for text in encoded)
        return [(row[entails], row[contradicts]) if row else (0.0, 0.0) for row in scores]

    def _encoded(self, passage: str, claim: str) -> Encoded | None:
        """None if the pair is too long: cut short, a passage may lose the words that deny it."""
        # As special tokens, a page's own "[SEP]" would end the passage and start a claim.
        encoding = self._tokenizer.encode(
            (passage, claim), encode_special_tokens=True, padding=None, truncation=None
        )
        fits = len(encoding) <= self._transformer.max_tokens
        return (encoding.ids, encoding.type_ids) if fits else None


def _batches(texts: list[Encoded]) -> Iterator[list[Encoded]]:
    start = tokens = 0
    for end, (ids, _) in enumerate(texts, 1):
        tokens += len(ids)
        if tokens >= _BATCH_TOKENS or end == len(texts):
            yield texts[start:end]
            start, tokens = end, 0


def _label_columns(name: str, config: Mapping[str, Any]) -> tuple[int, int]:
    """The columns of entailment and contradiction; -1 where a model has no word for the second."""
    named = config.get("id2label")
    labels = named.items() if isinstance(named, dict) else ()
    columns = {str(label).lower()[:6]: int(key) for key, label in labels if key.isdecimal()}
    if "entail" not in columns or len(columns) < 2:
        raise InputError(
            f'{name}: not an entailment model, as config.json has no "entailment" among two or '
            f"more labels. {_USE_ANOTHER}"
        )
    return columns["entail"], columns.get("contra", -1)


def _file(name: str, filename: str) -> Path:
    folder = Path(name).expanduser()
    if not name or not folder.is_dir():
        return _downloaded(name, filename)
    if not (folder / filename).is_file():
        raise InputError(
            f"{name}: this folder has no {filename}. A model's folder holds config.json, "
            "tokenizer.json and model.safetensors."
        )
    return folder / filename


def _downloaded(name: str, filename: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        # The copy at hand comes first, so that a newer upload does not change a finding.
        cached = try_to_load_from_cache(name, filename)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, filename))
    except (errors.HFValidationError, errors.RepositoryNotFoundError):
        problem = (
            "no such folder, and no model of that name is open to you on the Hugging Face hub. "
            "Check the spelling; for a private model, set HF_TOKEN."
        )
    except errors.RemoteEntryNotFoundError:
        problem = f"the hub has no {filename} for this model. Check the name. {_USE_ANOTHER}"
    except Exception as error:  # its HTTP client's errors share no base with the system's
        problem = (
            f"{filename} is not on this machine, and could not be downloaded from the Hugging "
            f"Face hub ({type(error).__name__}). Check the name, the network, HF_HUB_OFFLINE and "
            "the free disk space, or give the path of a folder that holds the model."
        )
    raise InputError(f"{name}: {problem}")
