"""Where calls go, and which key goes with them."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from satisfice.inputs.documents import MIB, read_text
from satisfice.inputs.errors import InputError

OPENAI_KEY = "OPENAI_API_KEY"
SERVER_KEY = "SATISFICE_API_KEY"
"""The key for a `--base-url` server, which is never sent OpenAI's unasked."""
OPENAI_ADDRESS = "https://api.openai.com/v1"
OPENAI_ADDRESSES = re.compile(r"https://([a-z-]+\.)?api\.openai\.com(:443)?(/v1)?/?", re.I)
"""The global one, and regional ones such as `eu.api.openai.com`."""


def load_env() -> None:
    """Adds the working folder's `.env` to the environment, whose own values win."""
    if Path(".env").is_file():
        from io import StringIO

        from dotenv import load_dotenv

        load_dotenv(stream=StringIO(read_text(".env", MIB)), override=False)


@dataclass(frozen=True, slots=True)
class Server:
    """It holds no key, so it is safe to store and to send to workers."""

    address: str
    is_openai: bool
    """OpenAI itself, or whatever `OPENAI_BASE_URL` puts in its place."""
    key_name: str

    @classmethod
    def at(cls, base_url: str | None) -> Server:
        load_env()
        if base_url is None:
            address = os.environ.get("OPENAI_BASE_URL") or OPENAI_ADDRESS
            return cls(_checked(address, "OPENAI_BASE_URL"), True, OPENAI_KEY)
        address = _checked(base_url, "--base-url")
        is_openai = bool(OPENAI_ADDRESSES.fullmatch(address))
        # A region may need a key of its own.
        own_key = not is_openai or (address != OPENAI_ADDRESS and os.environ.get(SERVER_KEY))
        return cls(address, is_openai, SERVER_KEY if own_key else OPENAI_KEY)

    def key(self) -> str:
        """Empty for a server that is given none."""
        if self.key_name not in os.environ:
            load_env()
        key = os.environ.get(self.key_name, "").strip()
        if self.is_openai and not key:
            raise InputError(
                f"{OPENAI_KEY} is not set. Put it in the environment or in .env, or try "
                "--provider mock, which needs no key."
            )
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise InputError(f"{self.key_name} holds a character that no key has. Copy it again.")
        return key


def _checked(address: str, place: str) -> str:
    """The messages leave the address out, since it may hold a key."""
    address = str(address).strip().rstrip("/")
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not address.isprintable() or " " in address:
        raise InputError(f"{place} is no web address. Write it like http://localhost:8080/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            f"{place} holds a password or a query, and the address is saved with the results. "
            f"Give the plain address, and put the server's key in {SERVER_KEY}."
        )
    for endpoint in ("/chat/completions", "/responses", "/decisions"):
        address = address.removesuffix(endpoint)
    return address
