"""What a model's name tells of the parameters that it takes."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_OPENAI_REASONING = re.compile(r"o\d|gpt-([5-9]|\d\d(?!-turbo))")
# Listed one by one: later and larger models, such as gpt-6-astra and gpt-6.1-sol, refuse it.
_TAKES_NO_EFFORT = re.compile(
    r"gpt-(5\.[1245](-mini|-nano)?|5\.6(-sol|-terra|-luna)?|6-(sol|luna))(-\d{4}-?\d\d-?\d\d)?$"
)
_HAS_CACHE_OPTIONS = re.compile(r"gpt-(5\.[6-9]|[6-9])")
_OPEN_REASONING = re.compile(r"gpt-oss|deepseek-r|qwq|qwen-?3|magistral|thinking|reason")


class Family(NamedTuple):
    openai_reasoning: bool
    """It refuses `max_tokens`, and while it reasons, `temperature` and `logprobs` too."""
    may_skip_reasoning: bool
    reasons: bool
    has_cache_options: bool
    fine_tuned: bool
    """Its schemas cannot limit a length."""


@lru_cache(maxsize=256)
def family(model: str) -> Family:
    """Looks past a gateway's prefix (`openai/`), a variant (`:nitro`) and a fine-tune's name."""
    name = model.strip().lower().rpartition("/")[2]
    fine_tuned = name.startswith("ft:") or ".ft-" in name
    name = re.split(r":|\.ft-", name.removeprefix("ft:"))[0].rpartition("openai.")[2]
    openai_reasoning = bool(_OPENAI_REASONING.match(name))
    return Family(
        openai_reasoning,
        bool(_TAKES_NO_EFFORT.match(name)),
        openai_reasoning or bool(_OPEN_REASONING.search(name)),
        bool(_HAS_CACHE_OPTIONS.match(name)),
        fine_tuned,
    )
