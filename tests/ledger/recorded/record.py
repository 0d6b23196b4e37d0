"""Records the files beside it: real libraries and instrumentations, against a scripted server.

    python record.py AGENT INSTRUMENTATION[+INSTRUMENTATION] [console] [old] [bare]

`old` asks for the earlier GenAI conventions, and `bare` puts no span around a case. It needs those
libraries, which the tests do not. OpenLLMetry's and OpenTelemetry's own Agents SDK packages clash,
so each needs an environment. Files named 2025 come from the releases of mid-2025.
"""

import base64
import json
import os
import re
import sys
import threading
from contextlib import nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module

SCRIPT = {
    "k1": [["order"], "Approve."],
    "k2": [["history", "history"], ["order"], "reject"],
    "k3": [["order"], None],
    "k4": ["reject"],
}
"""For each case, the model's turns: tools to call, its last word, or None for an error."""
INSTRUMENTATIONS = {
    "oi_openai": "openinference.instrumentation.openai:OpenAIInstrumentor",
    "oi_agents": "openinference.instrumentation.openai_agents:OpenAIAgentsInstrumentor",
    "oi_langchain": "openinference.instrumentation.langchain:LangChainInstrumentor",
    "llmetry_openai": "opentelemetry.instrumentation.openai:OpenAIInstrumentor",
    "llmetry_agents": "opentelemetry.instrumentation.openai_agents:OpenAIAgentsInstrumentor",
    "llmetry_langchain": "opentelemetry.instrumentation.langchain:LangchainInstrumentor",
    "otel_openai": "opentelemetry.instrumentation.openai_v2:OpenAIInstrumentor",
    "otel_agents": "opentelemetry.instrumentation.openai_agents:OpenAIAgentsInstrumentor",
}
MODEL = "gpt-4o-mini"
turns = []


class Server(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        number, turn = turns.pop(0)
        body = {"error": {"message": "scripted failure"}}
        if turn is not None:
            body = (response if "responses" in self.path else completion)(number, turn)
        text, kind = json.dumps(body), "application/json"
        if request.get("stream") and turn is not None:
            text, kind = streamed(body), "text/event-stream"
        self.send_response(500 if turn is None else 200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def tool_calls(number, turn):
    if isinstance(turn, str) and "typed" in sys.argv[1]:
        result = json.dumps({"why": "SECRET REASON", "verdict": turn})
        return [(f"call_{number}", {"name": "final_result", "arguments": result})]
    names = [] if isinstance(turn, str) else turn
    return [(f"call_{number}_{at}", {"name": n, "arguments": "{}"}) for at, n in enumerate(names)]


def completion(number, turn):
    calls = [{"id": i, "type": "function", "function": f} for i, f in tool_calls(number, turn)]
    message = {"content": None, "tool_calls": calls} if calls else {"content": turn}
    choice = {"index": 0, "message": {"role": "assistant", **message}}
    usage = {"prompt_tokens": 1000 + number, "completion_tokens": 20, "total_tokens": 1020 + number}
    usage["completion_tokens_details"] = {"reasoning_tokens": 8}
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 1,
        "model": MODEL,
        "choices": [choice | {"finish_reason": "tool_calls" if calls else "stop"}],
        "usage": usage | {"prompt_tokens_details": {"cached_tokens": 512}},
    }


def streamed(body):
    (choice,) = body["choices"]
    choice["delta"] = choice.pop("message")
    for at, call in enumerate(choice["delta"].get("tool_calls", [])):
        call["index"] = at
    body["object"] = "chat.completion.chunk"
    chunks = [body | {"usage": None}, body | {"choices": []}]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def response(number, turn):
    calls = [
        {"type": "function_call", "id": f"fc_{i}", "call_id": i, **f}
        for i, f in tool_calls(number, turn)
    ]
    text = {"type": "output_text", "text": turn, "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": MODEL,
        "status": "completed",
        "output": calls or [message | {"content": [text]}],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 1000 + number,
            "output_tokens": 20,
            "total_tokens": 1020 + number,
            "input_tokens_details": {"cached_tokens": 512, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 8},
        },
    }


def order() -> str:
    """The order."""
    return "SECRET RESULT"


def history() -> str:
    """Past refunds."""
    return "SECRET RESULT"


def agent(name, url, tracer):
    """A function that decides one request."""
    from openai import AsyncOpenAI, OpenAI

    client = {"base_url": url, "api_key": "none", "max_retries": 0}
    if name.startswith("agents"):
        import agents

        kind = agents.OpenAIChatCompletionsModel if "chat" in name else agents.OpenAIResponsesModel
        tools = [agents.function_tool(order), agents.function_tool(history)]
        made = agents.Agent("refund", model=kind(MODEL, AsyncOpenAI(**client)), tools=tools)
        return lambda request: agents.Runner.run_sync(made, request)
    if name == "langchain":
        from langchain.agents import create_agent
        from langchain_openai import ChatOpenAI

        made = create_agent(ChatOpenAI(model=MODEL, **client), [order, history])
        return lambda request: made.invoke({"messages": [("user", request)]})
    if name.startswith("pydantic"):
        from pydantic_ai import Agent
        from pydantic_ai.models import openai
        from pydantic_ai.providers.openai import OpenAIProvider
        from typing_extensions import TypedDict

        Agent.instrument_all()
        kind = getattr(openai, "OpenAIChatModel", None) or openai.OpenAIModel
        model = kind(MODEL, provider=OpenAIProvider(openai_client=AsyncOpenAI(**client)))
        output = TypedDict("Refund", {"why": str, "verdict": str}) if "typed" in name else str
        return Agent(model, tools=[order, history], output_type=output).run_sync
    sdk = OpenAI(**client)

    def by_hand(request):
        asked = {"model": MODEL, "messages": [{"role": "user", "content": request}]}
        while turns:
            turn = turns[0][1]
            if name == "stream":
                usage = {"include_usage": True}
                list(sdk.chat.completions.create(**asked, stream=True, stream_options=usage))
            elif name == "responses":
                sdk.responses.create(model=MODEL, input=request)
            else:
                sdk.chat.completions.create(**asked)
            for _, call in tool_calls(0, turn):
                said = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call["name"]}
                tracer.start_span(f"execute_tool {call['name']}", attributes=said).end()

    return by_hand


def otlp_lines(items, encode):
    """As the Collector writes them: ids in hexadecimal, enums as numbers."""
    from google.protobuf.json_format import MessageToJson

    def hexadecimal(found):
        for key in found.keys() & {"traceId", "spanId", "parentSpanId"}:
            found[key] = base64.b64decode(found[key]).hex()
        return found

    for at in range(0, len(items), 5):
        text = MessageToJson(encode(items[at : at + 5]), use_integers_for_enums=True)
        yield json.dumps(json.loads(text, object_hook=hexadecimal), separators=(",", ":"))


def main(name, instrumentations, *options):
    capture = "true" if "old" in options else "span_only"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = capture
    if "old" not in options:
        os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    from opentelemetry import _logs, trace
    from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.sdk._logs import LoggerProvider, export
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    server = ThreadingHTTPServer(("127.0.0.1", 0), Server)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.server_port}/v1"
    provider, kept = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(kept))
    trace.set_tracer_provider(provider)
    logger, logged = LoggerProvider(), export.InMemoryLogRecordExporter()
    logger.add_log_record_processor(export.SimpleLogRecordProcessor(logged))
    _logs.set_logger_provider(logger)
    if "agents" in name + instrumentations:
        import_module("agents").set_trace_processors([])  # Its own exporter would call OpenAI.
    for key in instrumentations.split("+"):
        if key == "oi_pydantic":
            module = import_module("openinference.instrumentation.pydantic_ai")
            provider.add_span_processor(module.OpenInferenceSpanProcessor())
        elif key != "own":
            module, kind = INSTRUMENTATIONS[key].split(":")
            getattr(import_module(module), kind)().instrument(tracer_provider=provider)
    tracer = trace.get_tracer("refunds")
    decide = agent(name, url, tracer)
    for at, (case, script) in enumerate(SCRIPT.items()):
        turns[:] = enumerate(script, 10 * at)
        span = tracer.start_as_current_span("refund", attributes={"case.id": case})
        with nullcontext() if "bare" in options else span, suppress(Exception):
            decide("SECRET PROMPT")
        assert not turns, case
    spans, logs = kept.get_finished_spans(), logged.get_finished_logs()
    texts = [*otlp_lines(spans, encode_spans), *otlp_lines(logs, encode_logs)]
    if "console" in options:
        texts = [item.to_json() for item in (*logs, *spans)]
    # A stack trace names the files of whoever recorded it.
    print(re.sub(r'Traceback \(most recent(?:[^"\\]|\\.)*', "Traceback", "\n".join(texts)))


if __name__ == "__main__":
    main(*sys.argv[1:])
