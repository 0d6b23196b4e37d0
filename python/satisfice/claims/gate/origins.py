"""Groups sources that are not independent: one site, or near copies of one text."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_SHINGLE_BYTES = 24
_SAMPLE = 128
# A text is a copy when this share of its shingles stands in another.
_COPIED_SHARE = 0.6
# Two writers can arrive at one short sentence, so a short text must be most of the other too.
_SHORT_SHINGLES = 56
_SHORT_SHARES = (0.8, 0.5)
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())


class Origins:
    """Which sources share a site or a text. Sources go by their place; `texts` are folded."""

    def __init__(self, domains: Sequence[str], texts: Sequence[bytes]) -> None:
        self._domains = domains
        self._holds = set(_near_copies(texts)) if len(set(domains)) > 1 else set()

    def groups(self, members: Sequence[int], bridging: bool = True) -> dict[int, str]:
        """Each member's group, named after the domain of its first member.

        Without `bridging`, a digest that reprints two unrelated texts does not make them one, so
        that finding the digest cannot lower a verdict.
        """
        pairs = sorted(pair for pair in self._holds if pair[0] in members and pair[1] in members)
        mutual = [pair for pair in pairs if pair[::-1] in self._holds]
        groups = _merged({member: self._domains[member] for member in members}, mutual)
        linked = {frozenset((groups[holder], groups[copy])) for holder, copy in pairs}
        apart = any({*two} not in linked for two in combinations(set(groups.values()), 2))
        return groups if apart and not bridging else _merged(groups, pairs)


def _merged(groups: dict[int, str], pairs: list[tuple[int, int]]) -> dict[int, str]:
    for pair in pairs:
        if groups[pair[0]] == groups[pair[1]]:
            continue
        kept, lost = sorted((groups[member] for member in pair), key=list(groups.values()).index)
        groups = {member: kept if name == lost else name for member, name in groups.items()}
    return groups


def _near_copies(texts: Sequence[bytes]) -> list[tuple[int, int]]:
    import numpy as np

    shingles = [_shingles(text) for text in texts]
    # Sorted hashes are in random order, so even steps through them are a fair sample.
    samples = [hashes[:: -(-len(hashes) // _SAMPLE)] for hashes in shingles]
    sizes = np.array([len(sample) for sample in samples])
    probes, starts = np.concatenate(samples), np.cumsum(sizes) - sizes
    shares = []  # shares[a][b] is the share of b that stands in a
    for hashes in shingles:
        nearest = hashes[np.minimum(hashes.searchsorted(probes), len(hashes) - 1)]
        shares.append((np.add.reduceat(nearest == probes, starts, dtype=int) / sizes).tolist())
    pairs = []
    for holder, row in enumerate(shares):
        for copy, share in enumerate(row):
            if len(shingles[copy]) < _SHORT_SHINGLES:
                near = share >= _SHORT_SHARES[0] and shares[copy][holder] >= _SHORT_SHARES[1]
            else:
                near = share >= _COPIED_SHARE
            if near and copy != holder:
                pairs.append((holder, copy))
    return pairs


def _shingles(text: bytes) -> NDArray[np.uint32]:
    """Sorted distinct hashes of each run of 24 bytes. Bytes serve scripts without spaces too."""
    import numpy as np

    letters = text.translate(None, _NOT_LETTERS).ljust(_SHINGLE_BYTES)
    eights = np.ndarray((len(letters) - 7,), "<u8", letters, strides=(1,))
    mixed = eights * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> np.uint64(29)
    combined = mixed[:-16] * np.uint64(0xBF58476D1CE4E5B9)
    combined += mixed[8:-8] * np.uint64(0x94D049BB133111EB)
    combined += mixed[16:]
    hashes = (combined >> np.uint64(32)).astype(np.uint32)
    hashes.sort()
    distinct: NDArray[np.uint32] = hashes[np.concatenate(([True], hashes[1:] != hashes[:-1]))]
    return distinct
