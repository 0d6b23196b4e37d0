"""Removes keys from text on its way to a log, the store or an error."""

from __future__ import annotations

import os
import re

REDACTED = "[redacted]"
MAX_MESSAGE_CHARACTERS = 500

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)S?$", re.IGNORECASE)
_SECRET_SHAPE = re.compile(
    r"\bsk-[\w*.-]{8,}"
    r"|(?<=\bBearer )[\w.~+/=-]{8,}"
    r"|(?<=://)[^\s/@:]{0,200}:[^\s/@]{1,200}(?=@)"
    r"|(?:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^\s&\"']{6,}",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """`text` without the environment's secrets, or anything shaped like one."""
    for name in os.environ:
        if _SECRET_NAME.search(name) and len(secret := os.environ[name].strip()) >= 8:
            text = text.replace(secret, REDACTED)
    return _SECRET_SHAPE.sub(REDACTED, text)


def describe_error(error: BaseException) -> str:
    """An exception as one short line that is safe to keep."""
    try:
        message = redact(str(error))
    except Exception:
        message = ""
    text = " ".join(message.split())[:MAX_MESSAGE_CHARACTERS]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
