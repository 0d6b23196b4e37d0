"""A past case: the request, the records that checks would find, and the right answer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from satisfice.inputs.documents import parse_json
from satisfice.inputs.errors import InputError, did_you_mean, not_one_of, quote
from satisfice.inputs.records import Record
from satisfice.inputs.tables.dates import read_time
from satisfice.inputs.tables.spelling import yes_or_no
from satisfice.inputs.validation import amount
from satisfice.ledger.outcome import PATH_SEPARATOR, CaseFacts, fingerprint

_COMMON_WORDS = frozenset(("today", "audit", "weight", "time"))
"""A key near one of these, such as `item` or `weights`, may well be the user's own."""


@dataclass(slots=True, kw_only=True)
class SourceRecord(Record):
    """One record in a source. It is rejected if it names another case or subject.

    Args:
        record_id: Your own id for it. No decision-maker sees it.
        case_id: The case that it is filed under.
        subject_id: The order, account or other subject that it is about.
        captured_at: When it was recorded.
        effective_from: When it began to apply, as a policy does.
        effective_to: When it ceased to.
        version: Which version of the document it is.
        category: What it applies to, for a domain's own `admissible` to filter by.
        payload: Its content.

    Example:
        >>> scan = SourceRecord(record_id="r1", case_id="c9", payload={"delivered": True})
        >>> case = Case(case_id="c1", request="A refund.", oracle_action="escalate",
        ...             hidden_evidence={"get_order": FixtureSource(records=[scan])})
        >>> Domain().admissible(case, "get_order")
        ([], ['r1'])
    """

    record_id: str = ""
    case_id: str | None = None
    subject_id: str | None = None
    captured_at: str | None = None
    effective_from: str | None = None
    effective_to: str | None = None
    version: str | None = None
    category: str | None = None
    payload: dict[str, Any]


@dataclass(slots=True, kw_only=True)
class FixtureSource(Record):
    """What one source holds for one case.

    Args:
        available: False if the check is paid for and gives no answer.
        records: What it finds, each a `SourceRecord` or a dict of its fields.

    Example:
        >>> FixtureSource(records=[{"payload": {"delivered": True}}]).records[0].payload
        {'delivered': True}
    """

    available: bool = True
    records: list[SourceRecord] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.records = [r if type(r) is SourceRecord else _record(r) for r in self.records]


@dataclass(slots=True, kw_only=True)
class Case(Record):
    """A past case: the request, the records that checks would find, and the right answer.

    Args:
        case_id: Its id, which no other case of the split has.
        request: What was asked.
        oracle_action: The right answer. With `today` it may be empty, if it was never found out.
        hidden_evidence: What each source holds: a payload, a list of them, None if it is
            unavailable, or a `FixtureSource`.
        domain: The name of the domain that it was made for.
        split: The set that it belongs to, such as `dev` or `test`.
        scenario: Its kind. Accuracy is also reported for each.
        template_id: The template that it was generated from, if any.
        generator_version: What generated it. A report on such cases says that they are synthetic.
        subject_id: What it is about. A record that names another subject is rejected.
        initial_facts: What is known for free.
        stake: Multiplies its penalties, and is known from the start.
        cluster: Cases that share one, such as a customer, are not counted as independent.
        fold: Its cross-fitting fold, where the data names one.
        today: What was decided at the time: a label, or `{"decision": label, "checks": [...]}`.
        audit: Whether it was picked at random to have every check run and its answer found out.
        weight: How many real cases it stands for.
        time: When it was decided, as a date.

    Example:
        >>> case = Case(case_id="c1", request="It never came.", oracle_action="refund",
        ...             hidden_evidence={"tracking": {"delivered": False}, "photo": None})
        >>> [held.available for held in case.hidden_evidence.values()]
        [True, False]
    """

    case_id: str
    request: str
    oracle_action: str
    hidden_evidence: dict[str, FixtureSource]
    domain: str = ""
    split: str = "dev"
    scenario: str = ""
    template_id: str = ""
    generator_version: str = ""
    subject_id: str | None = None
    initial_facts: dict[str, Any] = field(default_factory=dict)
    stake: float = 1.0
    cluster: str | None = None
    fold: str | None = None
    today: Any = field(default=None, repr=False)
    audit: bool = field(default=False, repr=False)
    weight: float = field(default=1.0, repr=False)
    time: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.hidden_evidence, dict):
            raise InputError("hidden_evidence must map each source's id to its records.")
        self.hidden_evidence = {
            source: held if type(held) is FixtureSource else as_source(source, held)
            for source, held in self.hidden_evidence.items()
        }
        if not isinstance(self.initial_facts, dict):
            raise InputError("initial_facts must map names to values.")
        if type(self.stake) is not float or not 0 <= self.stake <= 1:
            self.stake = amount(self.stake, "stake")
        self.case_id = _text(self.case_id, "case_id")
        self.request = _text(self.request, "request")
        if self.today is not None or self.audit or self.weight != 1 or self.time is not None:
            self._check_history()
        self.oracle_action = _text(self.oracle_action, "oracle_action")
        self.scenario = _text(self.scenario, "scenario")
        self.subject_id = _optional_text(self.subject_id, "subject_id")
        self.cluster = _optional_text(self.cluster, "cluster")
        self.fold = _optional_text(self.fold, "fold")

    def _check_history(self) -> None:
        self.weight = amount(self.weight, "weight")
        if (audit := yes_or_no(str(self.audit))) is None:
            raise InputError(f"audit is {quote(self.audit)}; it must be true or false.")
        self.audit, self.time = audit, _optional_text(self.time, "time")
        if self.time is not None:
            read_time(self.time)
        if self.audit and not (isinstance(self.today, dict) and "checks" in self.today):
            raise InputError(
                'an audited case needs "today": {"decision": ..., "checks": [...]}, to tell the '
                "checks that today's policy bought from the audit's."
            )
        if self.today is not None:
            self.today = _today(self.today, self.hidden_evidence)
            self.oracle_action = "" if self.oracle_action is None else self.oracle_action
        if self.audit and self.oracle_action == "":
            raise InputError("it is audited, but has no answer. Fill it in, or set audit to false.")

    @classmethod
    def model_validate(cls, data: Any) -> Case:
        """The case that a dict describes. A bad one raises `InputError`.

        Args:
            data: The case's fields. Other keys are ignored, unless one looks like a misspelt field.
        """
        if not isinstance(data, dict):
            raise InputError('a case must be an object, like {"case_id": "c1", ...}.')
        given = _known_fields(data, cls)
        if "today" in given:
            given.setdefault("oracle_action", "")
        for key in ("case_id", "request", "oracle_action", "hidden_evidence"):
            if key not in given:
                raise InputError(f"{key} is missing. Every case needs one.")
        return cls(**given)

    @classmethod
    def model_validate_json(cls, text: str) -> Case:
        """The case that a line of a case file describes.

        Args:
            text: A JSON object, as `model_validate` takes it.
        """
        return cls.model_validate(parse_json(text, "case"))


def case_facts(case: Case) -> CaseFacts:
    held = {
        source: [[r.payload for r in held.records], held.available]
        for source, held in case.hidden_evidence.items()
    }
    content = fingerprint([case.request, case.oracle_action, case.initial_facts, held, case.stake])
    facts = CaseFacts(
        case.case_id, case.oracle_action, case.scenario, case.stake, case.cluster or "", content,
        case.weight, case.audit,
    )  # fmt: skip
    if case.today:
        facts.today, facts.today_path = (
            case.today["decision"],
            PATH_SEPARATOR.join(case.today["checks"]),
        )
    if case.time is not None:
        facts.time = read_time(case.time)
    return facts


def _today(given: Any, held: dict[str, FixtureSource]) -> dict[str, Any]:
    """In its long form. Without `checks`, today's policy bought what the case holds."""
    today = given if isinstance(given, dict) else {"decision": given}
    for key in today.keys() - {"decision", "checks"}:
        raise InputError(f"under today, {not_one_of('key', key, ('decision', 'checks'))}")
    checks = today.get("checks", list(held)) or []
    if isinstance(checks, str):
        checks = list(filter(None, map(str.strip, checks.split(PATH_SEPARATOR))))
    if not isinstance(checks, list | tuple):
        raise InputError("today.checks must list the sources that were paid for.")
    listed = dict.fromkeys(_text(source, "a check under today") for source in checks)
    return {"decision": _text(today.get("decision"), "today.decision"), "checks": list(listed)}


def as_source(source: str, held: Any) -> FixtureSource:
    """A source from its full form, a bare payload, a list of payloads, or None for unavailable."""
    try:
        if held is None:
            return FixtureSource(available=False)
        if isinstance(held, FixtureSource):
            return held
        if isinstance(held, list):
            return FixtureSource(records=[_record({"payload": payload}) for payload in held])
        if not isinstance(held, dict):
            raise InputError(f'{quote(held)} is not a record. Write it as {{"name": value}}.')
        if not _is_full_form(held):
            return FixtureSource(records=[SourceRecord(payload=held)])
        available, records = held.get("available", True), held.get("records") or []
        if not isinstance(available, bool) or not isinstance(records, list):
            raise InputError("available must be true or false, and records must be a list.")
        return FixtureSource(available=available, records=records)
    except InputError as error:
        raise InputError(f"source {quote(source)}: {error}") from None


def _is_full_form(held: dict[str, Any]) -> bool:
    records = held.get("records")
    if isinstance(records, list) and records and isinstance(records[0], dict | SourceRecord):
        return not isinstance(records[0], dict) or "payload" in records[0] or _only_form_keys(held)
    return bool(held) and _only_form_keys(held)


def _only_form_keys(held: dict[str, Any]) -> bool:
    return held.keys() <= {"available", "records"}


def _record(data: Any) -> SourceRecord:
    if isinstance(data, SourceRecord):
        return data
    if not isinstance(data, dict) or not isinstance(data.get("payload"), dict):
        raise InputError('each record needs a payload, like {"payload": {"name": value}}.')
    record = SourceRecord(**_known_fields(data, SourceRecord))
    record.case_id = _optional_text(record.case_id, "case_id")
    record.subject_id = _optional_text(record.subject_id, "subject_id")
    return record


def _known_fields(data: dict[str, Any], shape: type[Case | SourceRecord]) -> dict[str, Any]:
    """Other keys are the user's own, unless one is so near a field that it is surely a slip."""
    known = shape.__dataclass_fields__
    if not data.keys() <= known.keys():
        for key in data.keys() - known.keys():
            for name in known.keys() - data.keys() - _COMMON_WORDS:
                if _one_slip_apart(str(key).strip().lower(), name):
                    raise InputError(f"key {quote(key)} is unknown.{did_you_mean(name, [name])}")
    return {key: value for key, value in data.items() if value is not None and key in known}


def _one_slip_apart(typed: str, name: str) -> bool:
    """Equal, or apart by one added or dropped letter or a swap. `state` is no slip for `stake`."""
    if len(typed) == len(name):
        return sorted(typed) == sorted(name)
    short, long = sorted((typed, name), key=len)
    return len(long) - len(short) == 1 and any(
        long[:i] + long[i + 1 :] == short for i in range(len(long))
    )


def _text(value: Any, name: str) -> str:
    if type(value) is str:
        return value
    if value is None or isinstance(value, dict | list):
        raise InputError(f"{name} must be text, not {quote(value)}.")
    return str(value).lower() if isinstance(value, bool) else str(value)


def _optional_text(value: Any, name: str) -> str | None:
    return value if value is None or type(value) is str else _text(value, name)
