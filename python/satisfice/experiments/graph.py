"""A decision's evidence graph: the case, its subject, each fetched record, and the decision."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Protocol

from satisfice.domains.domain import Domain, defines
from satisfice.domains.observation import Evidence, payloads_by_source


class DecidedCase(Protocol):
    """What the graph reads of a `RunResult`."""

    @property
    def run_id(self) -> str: ...
    @property
    def case_id(self) -> str: ...
    @property
    def domain(self) -> str: ...
    @property
    def split(self) -> str: ...
    @property
    def terminal(self) -> Any: ...
    @property
    def evidence(self) -> list[Evidence]: ...


def evidence_graph(
    run: DecidedCase, subject_id: str | None, description: dict[str, Any], domain: Domain | None
) -> dict[str, list[dict[str, Any]]]:
    nodes: list[dict[str, Any]] = []
    links: list[dict[str, Any]] = []

    def node(name: str, kind: str, **data: Any) -> str:
        nodes.append({"id": name, "kind": kind, "data": data})
        return name

    def link(src: str, rel: str, dst: str) -> None:
        links.append({"src": src, "dst": dst, "rel": rel})

    case = node(run.case_id, "Case", domain=run.domain, split=run.split)
    if subject_id in (None, "", case):
        subject_id = f"subject_of_{case}"
    subject = node(str(subject_id), description.get("subject_kind", "Subject"))
    link(case, "concerns", subject)
    decision = node(f"dec_{run.run_id}", "Decision", run_id=run.run_id, **run.terminal.model_dump())
    link(decision, "decides", case)
    sources = {source["id"]: source for source in description.get("sources", ())}
    relation = _relation(run, domain)
    for record in run.evidence:
        source = sources[record.source_id]
        fetched = node(record.evidence_id, "Evidence", **record.model_dump())
        original = node(
            f"src_{fetched.removeprefix('ev_')}", source["kind"], version=record.version
        )
        link(fetched, "derived_from", original)
        link(original, source["relation"], subject)
        link(fetched, relation(record), decision)
    return {"nodes": nodes, "links": links}


def _relation(run: DecidedCase, domain: Domain | None) -> Callable[[Evidence], str]:
    if domain is None or not (defines(domain, "evidence_relation") and defines(domain, "assess")):
        return lambda record: "informs"
    assessment = domain.assess(deepcopy(payloads_by_source(run.evidence)))
    return lambda record: domain.evidence_relation(record, assessment, run.terminal.action)
