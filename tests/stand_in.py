"""A loopback server that speaks OpenAI's three APIs, for the real SDK to call."""

import json
import math
import re
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-stand-in-0123456789abcdef"


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    drip: tuple = ()
    """Seconds to wait after each of as many spaces, which are sent before the body."""


@dataclass
class Request:
    number: int
    path: str
    headers: dict
    body: dict | None
    at: float
    client_port: int

    @property
    def question(self):
        """The answer's name, and the choices on offer."""
        if "questions" in self.body:
            asked = self.body["questions"][0]
            return asked["name"], [choice["value"] for choice in asked["choices"]]
        form = (
            self.body.get("text", {}).get("format") or self.body["response_format"]["json_schema"]
        )
        name, offered = next(iter(form["schema"]["properties"].items()))
        return name, offered["enum"]

    @property
    def case(self):
        sent = self.body.get("messages") or self.body["input"]
        text = sent if isinstance(sent, str) else sent[-1]["content"]
        return json.loads(re.fullmatch(r"<case>(.*)</case>", text, re.DOTALL)[1])


def answer(request, choice=None, tokens_in=1000, tokens_out=50, cached=0, written=0, reasoning=0):
    """A good reply in the request's own API; by default, the first choice at 90%."""
    name, choices = request.question
    choice = choice or choices[0]
    chances = {c: 0.9 if c == choice else 0.1 / (len(choices) - 1) for c in choices}
    chat = request.path.endswith("/chat/completions")
    given, made = ("prompt", "completion") if chat else ("input", "output")
    usage = {
        f"{given}_tokens": tokens_in,
        f"{made}_tokens": tokens_out,
        "total_tokens": tokens_in + tokens_out,
        f"{given}_tokens_details": {"cached_tokens": cached, "cache_write_tokens": written},
        f"{made}_tokens_details": {"reasoning_tokens": reasoning},
    }
    reply = {"model": request.body["model"] + "-2026-09-01", "usage": usage}
    text = json.dumps({name: choice, "summary": "It fits.", "evidence_refs": ["no-such-record"]})
    if chat:
        before, _, after = text.partition(f'"{choice}"')
        rivals = [{"token": f'{c}"', "logprob": math.log(p)} for c, p in chances.items()]
        tokens = [
            {"token": f'{before}"', "logprob": 0},
            {"token": f'{choice}"', "logprob": math.log(0.9), "top_logprobs": rivals},
            {"token": after, "logprob": 0},
        ]
        first = {"finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        logprobs = {"content": tokens} if request.body.get("logprobs") else None
        return reply | {"choices": [first | {"logprobs": logprobs}]}
    if request.path.endswith("/responses"):
        message = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        return reply | {"status": "completed", "output": [{"type": "reasoning"}, message]}
    stated = [{"value": c, "probability": round(p, 2)} for c, p in chances.items()]
    given = {"type": "choice", "name": name, "choice": choice, "confidence": 0.85}
    return reply | {"answers": [given | {"probabilities": stated}]}


def error(status, message="It went wrong.", code=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply({"error": {"message": message, "code": code}}, status, headers)


class StandIn(ThreadingHTTPServer):
    """Set `respond` to a function from a `Request` to a `Reply` or a body."""

    request_queue_size = 256
    block_on_close = False

    def __init__(self, respond=answer, delay=0.0, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond, self.delay = respond, delay
        self.requests = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that was killed or gave up is part of several tests."""
        with suppress(ConnectionError):
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        length = int(self.headers.get("Content-Length", 0))
        if len(sent := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        body = json.loads(sent or "null")
        headers = {name.lower(): value for name, value in self.headers.items()}
        with server.lock:
            arrival = time.monotonic(), self.client_address[1]
            request = Request(len(server.requests), self.path, headers, body, *arrival)
            server.requests.append(request)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            time.sleep(server.delay)
            reply = server.respond(request)
        finally:
            with server.lock:
                server.in_flight -= 1
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(reply.drip) + len(data)))
        self.end_headers()
        for pause in reply.drip:
            self.wfile.write(b" ")
            time.sleep(pause)
        self.wfile.write(data)

    do_GET = do_POST

    def log_message(self, *_):
        pass


def considered(request):
    """A reply that follows from the request alone, and differs between cases and steps."""
    name, choices = request.question
    number = zlib.crc32(json.dumps([name, request.case]).encode())
    return answer(request, choices[number % len(choices)], 900 + number % 200, 100)


class AgentModel:
    """A `respond` for agents. It calls the first tool, then the others side by side, then answers.

    `billed` is the server's own log: the model, and the tokens in and out, of each reply.
    """

    def __init__(self, labels=("Approve.", "reject", " ESCALATE\n")):
        self.labels, self.billed = labels, []

    def bill(self, rates):
        """`rates` gives each model's dollars per million tokens, in and out."""
        return sum(
            (rates[m][0] * given + rates[m][1] * made) / 1e6 for m, given, made in self.billed
        )

    def __call__(self, request):
        body, chat = request.body, request.path.endswith("/chat/completions")
        sent = body.get("messages") or body["input"]
        results = [
            item.get("content") or item["output"]
            for item in ([] if isinstance(sent, str) else sent)
            if item.get("role") == "tool" or item.get("type") == "function_call_output"
        ]
        offered = [tool.get("function", tool)["name"] for tool in body.get("tools", ())]
        tools = offered[len(results) :] if results else offered[:1]
        number = zlib.crc32(json.dumps(results).encode())
        text = None if tools else self.labels[number % len(self.labels)]
        tokens = 300 + 200 * len(results) + number % 100, 20 + number % 30
        self.billed.append((body["model"], *tokens))
        reply = (_chat_reply if chat else _response)(request, tools, text, *tokens)
        if not body.get("stream"):
            return reply
        return event_stream(_chat_chunks(reply, body) if chat else _response_events(reply))


def event_stream(events):
    lines = [f"data: {e if isinstance(e, str) else json.dumps(e)}\n\n" for e in events]
    return Reply("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


def _chat_reply(request, tools, text, given, made):
    calls = [
        {"index": i, "id": f"call_{request.number}_{i}", "type": "function",
         "function": {"name": name, "arguments": "{}"}}
        for i, name in enumerate(tools)
    ]  # fmt: skip
    message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": given, "completion_tokens": made, "total_tokens": given + made}
    return {"id": f"chat_{request.number}", "object": "chat.completion", "created": 1,
            "model": request.body["model"], "choices": [choice], "usage": usage}  # fmt: skip


def _chat_chunks(reply, body):
    (choice,) = reply["choices"]
    chunk = reply | {"object": "chat.completion.chunk", "usage": None}
    yield chunk | {"choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if body.get("stream_options", {}).get("include_usage"):
        yield chunk | {"choices": [], "usage": reply["usage"]}
    yield "[DONE]"


def _response(request, tools, text, given, made):
    done = {"status": "completed"}
    output = [
        {"type": "function_call", "id": f"fc_{request.number}_{i}", "name": name,
         "call_id": f"call_{request.number}_{i}", "arguments": "{}", **done}
        for i, name in enumerate(tools)
    ] or [
        {"type": "message", "id": f"msg_{request.number}", "role": "assistant", **done,
         "content": [{"type": "output_text", "text": text, "annotations": []}]}
    ]  # fmt: skip
    usage = {"input_tokens": given, "output_tokens": made, "total_tokens": given + made,
             "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
             "output_tokens_details": {"reasoning_tokens": 0}}  # fmt: skip
    return {"id": f"resp_{request.number}", "object": "response", "created_at": 1, **done,
            "model": request.body["model"], "output": output, "usage": usage, "tools": [],
            "tool_choice": "auto", "parallel_tool_calls": True}  # fmt: skip


def _response_events(reply):
    begun = reply | {"status": "in_progress", "output": [], "usage": None}
    events = [("created", {"response": begun})]
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index}
        empty = {"content": []} if "content" in item else {}
        events.append(("output_item.added", at | {"item": item | empty}))
        for part in item.get("content", ()):
            within = at | {"item_id": item["id"], "content_index": 0}
            events.append(("content_part.added", within | {"part": part | {"text": ""}}))
            events.append(("output_text.delta", within | {"delta": part["text"], "logprobs": []}))
        events.append(("output_item.done", at | {"item": item}))
    events.append(("completed", {"response": reply}))
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def figures(report):
    """All of a report but names of batches and wall times."""
    whole = report.to_dict()
    for row in whole["metrics"] + whole["mistakes"]:
        for key in ("wall_p50_ms", "wall_p95_ms", "run_id"):
            row.pop(key, None)
    return {key: value for key, value in whole.items() if key not in ("batch_id", "provenance")}
