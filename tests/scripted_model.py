"""A language model's API on loopback, which answers as a test tells it to. It shows nothing about quality."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = 1000  # that each request is said to take


def call(name, /, **arguments):
    return name, arguments


def answer(**changes):
    fields = {
        "speak": True,
        "confidence": "high",
        "cause": "project-bug",
        "headline": "the loader drops the last shard",
        "explanation": "It counts shards from one.",
        "steps": [{"text": "Merge the shards into one file first.", "command": None}],
    }
    return call("answer", **fields | changes)


class ScriptedModel:
    """`script` has the turns still to come, and `otherwise` is given once it is empty.

    A turn is a call, a list of calls, a text, an HTTP status, "hang", or a function from the request to one of those.
    """

    def __init__(self):
        self.script, self.otherwise, self.requests, self.headers = [], answer(), [], []
        self._stopping = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["content-length"])))
                model.headers.append(self.headers)
                status, body = model._respond(request, anthropic="/messages" in self.path)
                raw = json.dumps(body).encode()
                try:
                    self.send_response(status)
                    for name, value in ("content-type", "application/json"), ("retry-after-ms", "1"):
                        self.send_header(name, value)
                    self.send_header("content-length", str(len(raw)))
                    self.end_headers()
                    self.wfile.write(raw)
                except ConnectionError:
                    pass  # The client gave up.

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.settings = {"llm": "scripted", "llm_url": f"{self.origin}/v1"}
        self.env = {f"GPU_TRIAGE_{name.upper()}": value for name, value in self.settings.items()}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def sent(self):
        """Everything that it has been told."""
        return json.dumps(self.requests, ensure_ascii=False)

    def _respond(self, request, *, anthropic):
        self.requests.append(request)
        turn = self.script.pop(0) if self.script else self.otherwise
        turn = turn(request) if callable(turn) else turn
        if turn == "hang":
            self._stopping.wait(60)
            turn = 504
        if isinstance(turn, int):
            return turn, {"error": {"type": "error", "message": "Scripted."}}
        text, calls = (turn, []) if isinstance(turn, str) else (None, turn if isinstance(turn, list) else [turn])
        calls = [(f"call_{len(self.requests)}_{place}", *one) for place, one in enumerate(calls)]
        return 200, {"id": "1", "model": request["model"]} | (_anthropic if anthropic else _openai)(text, calls)


def _openai(text, calls):
    made = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for id, name, arguments in calls
    ]
    message = {"role": "assistant", "content": text} | ({"tool_calls": made} if made else {})
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if made else "stop"}],
        "usage": {"prompt_tokens": TOKENS - 100, "completion_tokens": 100, "total_tokens": TOKENS},
    }


def _anthropic(text, calls):
    made = [{"type": "tool_use", "id": id, "name": name, "input": arguments} for id, name, arguments in calls]
    return {
        "type": "message",
        "role": "assistant",
        "content": made or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if made else "end_turn",
        "usage": {"input_tokens": TOKENS - 100, "output_tokens": 100},
    }
