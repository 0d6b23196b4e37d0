"""Spans and events from OTLP JSON, or from the Python SDK's console output."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from satisfice.inputs.documents import MIB, numbered_lines, reading, too_deep
from satisfice.inputs.errors import InputError

MAX_EXPORT_CHARACTERS = 128 * MIB
"""The Collector writes a whole batch of spans, prompts and all, on one line."""

Attributes = dict[str, Any]

_OPENING = re.compile(
    rb'^[\xef\xbb\xbf\[\s]{0,20}\{\s*(?:"resource_?(?:[Ss]pans|[Ll]ogs|[Mm]etrics)"'
    rb'|"name": ?"[^\n]{0,500}?",\s*"context": ?\{\s*"trace_id")',
    re.MULTILINE,
)
_HEXADECIMAL = re.compile(r"(?:0x)?([0-9a-fA-F]+)")
_PIECE_OF_JSON = re.compile(r'\s*(?:"[^"]*":|[{}]|\],?\s*$)')
_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_CLOSING = {"{": "}", "[": "]"}


@dataclass(slots=True)
class Span:
    trace_id: str
    span_id: str
    parent_id: str
    name: str
    scope: str
    """The instrumentation that made it, where the file says."""
    start: int
    end: int
    """Nanoseconds since 1970."""
    failed: bool
    attributes: Attributes
    resource: Attributes


@dataclass(slots=True)
class Event:
    """A span's own, or a log record that names the span."""

    trace_id: str
    span_id: str
    name: str
    attributes: Attributes
    body: Any = None


def holds_traces(path: Path) -> bool:
    """By how the file starts, since traces and logs of decisions both end in .jsonl."""
    if not path.is_file():
        return False
    with reading(path), path.open("rb") as file:
        return _OPENING.search(file.read(MIB // 4).replace(b"\r", b"\n")) is not None


class TraceFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.printed: list[int] = []
        """The first few lines that the program itself printed, between the console's spans."""

    def __iter__(self) -> Iterator[tuple[int, Span | Event]]:
        """Each with the line on which its JSON starts."""
        for line, document in self._documents():
            try:
                for part in document if isinstance(document, list) else [document]:
                    for item in _items(part):
                        yield line, item
            except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else "of the wrong shape"
                raise InputError(
                    f"{self.path}, line {line}: not a span as OpenTelemetry writes it ({cause}). "
                    "Delete it, or export the traces again."
                ) from None
            except RecursionError:
                raise too_deep(f"{self.path}, line {line}") from None

    def _documents(self) -> Iterator[tuple[int, Any]]:
        """JSON on one line, or indented over many."""
        lines = numbered_lines(self.path, MAX_EXPORT_CHARACTERS)
        is_indented, stray = False, None
        for number, line in lines:
            if closing := _CLOSING.get(line.rstrip() if len(line) < 80 else ""):
                is_indented = True
                yield number, self._parsed(self._until(closing, (number, line), lines))
            elif line.lstrip().startswith(("{", "[{")) or _PIECE_OF_JSON.match(line):
                yield number, self._parsed([(number, line)])
            elif stray is None or len(self.printed) < 3:
                stray = stray or (number, line)
                self.printed.append(number)
        # Only the console is shared with the program's own output.
        if stray and not is_indented:
            raise self._broken(stray[0], "not JSON")

    def _until(
        self, closing: str, first: tuple[int, str], lines: Iterator[tuple[int, str]]
    ) -> list[tuple[int, str]]:
        held, size = [first], 0
        for numbered in lines:
            held.append(numbered)
            if numbered[1][0] == closing or (numbered[1][0] == "{" and closing == "}"):
                break
            if (size := size + len(numbered[1])) > MAX_EXPORT_CHARACTERS:
                raise InputError(
                    f"{self.path}, line {first[0]}: the JSON that starts here is longer than the "
                    f"limit of {MAX_EXPORT_CHARACTERS // MIB} MiB. Write one export on each line."
                )
        return held

    def _parsed(self, lines: list[tuple[int, str]]) -> Any:
        try:
            return json.loads("".join(text for _, text in lines))
        except json.JSONDecodeError as error:
            number = lines[min(error.lineno, len(lines)) - 1][0]
            raise self._broken(
                number, f"not valid JSON ({error.msg.removesuffix(' at')})"
            ) from None
        except ValueError:
            raise self._broken(lines[0][0], "a number has too many digits") from None
        except RecursionError:
            raise too_deep(f"{self.path}, line {lines[0][0]}") from None

    def _broken(self, number: int, cause: str) -> InputError:
        return InputError(
            f"{self.path}, line {number}: {cause}. If the file was cut short, delete what is left "
            "of that export; otherwise export the traces again."
        )


def _items(document: dict[str, Any]) -> Iterator[Span | Event]:
    if "context" in document:
        yield from _console_span(document)
    elif "body" in document:
        if document["trace_id"] and document["span_id"]:
            ids = _id(document["trace_id"]), _id(document["span_id"])
            attributes = document.get("attributes") or {}
            name = document.get("event_name") or attributes.get("event.name")
            yield Event(*ids, str(name), attributes, document["body"])
    elif "resourceLogs" in document:
        for resource in document["resourceLogs"]:
            for scope in resource.get("scopeLogs", ()):
                yield from _otlp_logs(scope.get("logRecords", ()))
    elif document and document.keys().isdisjoint(("resourceMetrics", "resource_metrics")):
        for resource in document["resourceSpans"]:
            shared = _attributes(resource.get("resource", {}).get("attributes"))
            for scope in resource.get("scopeSpans") or resource.get(
                "instrumentationLibrarySpans", ()
            ):
                library = str(scope.get("scope", {}).get("name", ""))
                for span in scope.get("spans", ()):
                    yield from _otlp_span(span, library, shared)


def _otlp_span(span: dict[str, Any], scope: str, resource: Attributes) -> Iterator[Span | Event]:
    ids = _id(span["traceId"]), _id(span["spanId"])
    yield Span(
        *ids,
        _id(parent) if (parent := span.get("parentSpanId")) else "",
        str(span.get("name", "")),
        scope,
        int(span["startTimeUnixNano"]),
        int(span["endTimeUnixNano"]),
        (span.get("status") or {}).get("code") in _ERROR,
        _attributes(span.get("attributes")),
        resource,
    )
    for event in span.get("events") or ():
        yield Event(*ids, str(event.get("name")), _attributes(event.get("attributes")))


def _otlp_logs(records: list[dict[str, Any]]) -> Iterator[Event]:
    for record in records:
        if record.get("traceId") and record.get("spanId"):
            attributes = _attributes(record.get("attributes"))
            name = str(record.get("eventName") or attributes.get("event.name"))
            ids = _id(record["traceId"]), _id(record["spanId"])
            yield Event(*ids, name, attributes, _value(record.get("body")))


def _console_span(span: dict[str, Any]) -> Iterator[Span | Event]:
    ids = _id(span["context"]["trace_id"]), _id(span["context"]["span_id"])
    yield Span(
        *ids,
        _id(parent) if (parent := span.get("parent_id")) else "",
        str(span.get("name", "")),
        "",
        _nanoseconds(span["start_time"]),
        _nanoseconds(span["end_time"]),
        (span.get("status") or {}).get("status_code") in _ERROR,
        dict(span.get("attributes") or {}),
        dict((span.get("resource") or {}).get("attributes") or {}),
    )
    for event in span.get("events") or ():
        yield Event(*ids, str(event.get("name")), dict(event.get("attributes") or {}))


def _id(text: str) -> str:
    """In hexadecimal. Protobuf's own JSON, unlike OTLP's, has it in base 64."""
    if found := _HEXADECIMAL.fullmatch(text):
        return found[1].lower()
    if not text:
        raise KeyError("an id")
    return base64.b64decode(text, validate=True).hex() if text.endswith("=") else text


def _nanoseconds(text: str) -> int:
    return round(datetime.fromisoformat(text).timestamp() * 1e6) * 1000


def _attributes(pairs: list[dict[str, Any]] | None) -> Attributes:
    return {"" + pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(typed: dict[str, Any] | None) -> Any:
    """OTLP wraps each value in the name of its type."""
    for kind, value in (typed or {}).items():
        if kind == "intValue":
            return int(value)
        if kind == "arrayValue":
            return [_value(item) for item in value.get("values", ())]
        return _attributes(value.get("values")) if kind == "kvlistValue" else value
    return None
