"""Removes keys from text on its way to a log, the store or an error."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

REDACTED = "[redacted]"
MAX_MESSAGE_CHARACTERS = 500

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$", re.IGNORECASE)
# No look-around, and no repeat that can be tried again and again: it runs over whole pages.
# What a group holds is kept.
SECRET_SHAPES = "|".join(
    (
        r"\b[sr]k[-_](?:live_|test_|proj-|ant-)[\w*.-]{8,}|\bsk-[\w*.-]{8,}",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|pypi-Ag|gsk_|tvly-)[\w-]{12,}",
        r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bAIza[\w-]{30,}|\bya29\.[\w-]{20,}|\bSG\.[\w.-]{30,}",
        r"\beyJ[\w-]{10,}(?:\.[\w-]+)*",
        r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY[A-Z ]{0,40}-----[^-]*(?:-----END [A-Z ]*-----)?",
        r"(hooks\.slack\.com/services/)[\w/]+",
        r"(://)[^\s/@:]*:[^\s/@]+(@)",
        r"(?i:(\bBearer )(?:[\w.~+/=-]{16,}|[a-z]{0,15}[\d_.~+/=-][\w.~+/=-]{3,}))",
        r"(?i:(\bAuthorization: ?(?:Basic|Token) )\S+)",
        r"""(?i:((?:key|token|secret|signature|credential|\bauth|\bsig)=["']?)[^\s&"']{6,})""",
        r"""(?i:((?:password|passwd|passphrase|\bpwd)["']? ?[:=] ?["']?)[^\s&"']{4,})""",
        r"""(?i:((?:(?:api|access|secret|private)[ _-]?key|[_-]token|[_-]secret)"""
        r"""["']? ?[:=] ?["']?)[^\s&"']{6,})""",
        r"""(?i:(\b(?:password|api key|token|secret)(?: is|["']? ?[:=]) ?["']?)"""
        r"""[a-z_-]{0,40}\d[^\s&"']*[^\s&"'.,])""",
    )
)
_SECRET_SHAPE = re.compile(SECRET_SHAPES)


def redact(text: str) -> str:
    """`text` without the environment's secrets, or anything shaped like one."""
    for name in os.environ:
        if _SECRET_NAME.search(name) and len(secret := os.environ[name].strip()) >= 8:
            text = text.replace(secret, REDACTED)
    return _SECRET_SHAPE.sub(lambda found: masked(found.groups()), text)


def masked(groups: Iterable[str | None]) -> str:
    """What replaces a match of `SECRET_SHAPES`, given its groups."""
    before, *after = [group for group in groups if group] or [""]
    return before + REDACTED + "".join(after)


def describe_error(error: BaseException) -> str:
    """An exception as one short line that is safe to keep."""
    try:
        message = redact(str(error))
    except Exception:
        message = ""
    text = " ".join(message.split())[:MAX_MESSAGE_CHARACTERS]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
