"""A stand-in for a model's server, so that the example needs no key.

It follows the prompt by rule. Its two models, `small` and `large`, differ only in their prices.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HINTS = {'"yes"': "call_supplier", '"differs"': "count_stock"}
FINDINGS = ('"denied"', '"short"')


def next_message(request):
    messages = request["messages"]
    found = {m["tool_call_id"]: m["content"] for m in messages if m["role"] == "tool"}
    seen, first_sentence = " ".join(found.values()), messages[0]["content"].partition(".")[0]
    names = [tool["function"]["name"] for tool in request["tools"]]
    wanted = [name for name in names if name in first_sentence]
    wanted += [check for hint, check in HINTS.items() if hint in seen]
    calls = [
        {"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}}
        for name in wanted
        if name not in found
    ]
    if calls:
        return {"role": "assistant", "tool_calls": calls}
    is_bad = any(finding in seen for finding in FINDINGS) or "[]" in map(found.get, HINTS.values())
    return {"role": "assistant", "content": "Reject." if is_bad else "Approve."}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(sent)
        message = next_message(request)
        usage = {"prompt_tokens": len(sent) // 4, "completion_tokens": len(str(message)) // 4}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        reply = json.dumps({"model": request["model"], "choices": [choice], "usage": usage})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Gives the server's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
