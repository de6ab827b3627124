"""Stand-ins for Anthropic's Messages API and OpenAI's Chat Completions and Responses APIs, on loopback.

Each answers 400 to a conversation that breaks its API's rules for tool calls and images, or that has lost the model's reasoning.
"""

import base64
import json
import re
import ssl
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from harness import Json, Server

KEY = "sk-test-0123456789-never-logged"
PATHS = {"anthropic": "/v1/messages", "openai": "/v1/chat/completions", "responses": "/v1/responses"}

# What providers put into a turn for themselves, and want back.
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
SIGNATURE = {"google": {"thought_signature": "c2ln"}}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"}


@dataclass
class Turn:
    """What the model says. Arguments that are text are sent as they are."""

    say: str = ""
    calls: list[tuple[str, Any]] = field(default_factory=list)
    cut_off: bool = False


@dataclass
class Raw:
    status: int
    body: Any
    headers: dict[str, str] = field(default_factory=dict)


class Silence:
    """The request is never answered."""


def call(tool: str, **arguments: Any) -> Turn:
    return Turn(calls=[(tool, arguments)])


def give_only_our_key(server: Server) -> None:
    """No provider, key or proxy of whoever runs the tests is ever used."""
    theirs = re.compile("^(ANTHROPIC|OPENAI)_|_PROXY$", re.IGNORECASE)
    server.env = {name: value for name, value in server.env.items() if not theirs.search(name)}
    server.env |= {"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}


class Provider(ThreadingHTTPServer):
    """Plays `turns` in order, and then the last one for ever."""

    def __init__(self, api: str, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.api = api
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.maker = "anthropic" if api == "anthropic" else "openai"
        self.base_url = self.url + (PATHS[api] if api == "responses" else "")
        self.turns: list[Turn | Raw | Silence] = []
        self.requests: list[Json] = []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def messages(self) -> list[Json]:
        messages: list[Json] = self.requests[-1]["input" if self.api == "responses" else "messages"]
        return messages

    def answers(self) -> list[Json]:
        """Every tool's answer that the model has been sent."""
        results = [each for each in self.messages() if each.get("role") == "tool"] + self.blocks("tool_result")
        outputs = [each["output"] for each in self.messages() if each.get("type") == "function_call_output"]
        return [json.loads(text) for text in [*(result["content"] for result in results), *outputs]]

    def codes(self) -> list[str]:
        return [answer.get("code", "ok") for answer in self.answers()]

    def blocks(self, kind: str) -> list[Json]:
        return [block for each in self.messages() for block in blocks_of(each) if block["type"].endswith(kind)]

    def pictures(self) -> list[bytes]:
        sources = [block["source"] for block in self.blocks("image") if "source" in block]
        urls = [f"data:{source['media_type']};{source['type']},{source['data']}" for source in sources]
        urls += [block["image_url"]["url"] for block in self.blocks("image_url")]
        urls += [block["image_url"] for block in self.blocks("input_image")]
        return [base64.b64decode(url.removeprefix("data:image/jpeg;base64,"), validate=True) for url in urls]

    def tools(self, request: int = -1) -> dict[str, Json]:
        """The schemas that the model was offered, by name."""
        tools = self.requests[request].get("tools", [])
        if self.api == "anthropic":
            return {tool["name"]: tool["input_schema"] for tool in tools}
        if self.api == "responses":
            return {tool["name"]: tool["parameters"] for tool in tools}
        return {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}


def blocks_of(message: Json) -> list[Json]:
    return message["content"] if isinstance(message.get("content"), list) else []


def check_anthropic(request: Json) -> None:
    assert request["max_tokens"] > 0
    awaited: list[str] = []
    for message in request["messages"]:
        blocks = blocks_of(message)
        assert message["role"] in ["user", "assistant"] and message["content"]
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert [block.get("tool_use_id") for block in blocks[: len(awaited)]] == awaited
        uses = [block for block in blocks if block["type"] == "tool_use"]
        assert all(isinstance(use["input"], dict) for use in uses)
        assert not uses or blocks[0] == THINKING
        awaited = [use["id"] for use in uses]
    assert not awaited


def check_openai(request: Json) -> None:
    awaited: list[str] = []
    for message in request["messages"]:
        assert message.get("tool_call_id") == (awaited.pop(0) if awaited else None)
        assert message["role"] == "user" or not any(block["type"] == "image_url" for block in blocks_of(message))
        for each in message.get("tool_calls", []):
            assert isinstance(json.loads(each["function"]["arguments"]), dict)
            assert (each["extra_content"], message["reasoning_content"]) == (SIGNATURE, "Hm.")
            awaited.append(each["id"])
    assert not awaited


def check_responses(request: Json) -> None:
    assert request["store"] is False and all(tool["strict"] is False for tool in request.get("tools", []))
    awaited: list[str] = []
    has_reasoned = False
    for item in request["input"]:
        if item.get("type") == "function_call_output":
            assert item["call_id"] == awaited.pop(0)
            has_reasoned = False
        elif item.get("type") == "function_call":
            assert has_reasoned and isinstance(json.loads(item["arguments"]), dict)
            awaited.append(item["call_id"])
        elif item.get("type") == "reasoning":
            has_reasoned = item == REASONING
        else:
            assert not awaited
            kinds = ["output_text"] if item["role"] == "assistant" else ["input_text", "input_image"]
            assert all(block["type"] in kinds for block in item["content"])
    assert not awaited


def as_anthropic(turn: Turn, number: int) -> Json:
    uses = [
        {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": arguments}
        for index, (name, arguments) in enumerate(turn.calls)
    ]
    return {
        "type": "message",
        "role": "assistant",
        "content": [THINKING, {"type": "text", "text": turn.say}, *uses],
        "stop_reason": "max_tokens" if turn.cut_off else "tool_use" if uses else "end_turn",
        "usage": {"input_tokens": 20, "cache_read_input_tokens": 70, "output_tokens": 10},
    }


def as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def as_openai(turn: Turn, number: int) -> Json:
    calls = [
        {
            "id": f"call_{number}_{index}",
            "type": "function",
            "function": {"name": name, "arguments": as_text(arguments)},
            "extra_content": SIGNATURE,
        }
        for index, (name, arguments) in enumerate(turn.calls)
    ]
    message = {
        "role": "assistant",
        "content": turn.say or None,
        "reasoning_content": "Hm.",
        "tool_calls": calls or None,
    }
    reason = "length" if turn.cut_off else "tool_calls" if calls else "stop"
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
    return {"object": "chat.completion", "choices": [{"message": message, "finish_reason": reason}], "usage": usage}


def as_responses(turn: Turn, number: int) -> Json:
    calls = [
        {"type": "function_call", "call_id": f"call_{number}_{index}", "name": name, "arguments": as_text(arguments)}
        for index, (name, arguments) in enumerate(turn.calls)
    ]
    words = [{"type": "output_text", "text": turn.say, "annotations": []}]
    said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": words}
    return {
        "object": "response",
        "status": "incomplete" if turn.cut_off else "completed",
        "error": None,
        "output": [REASONING, *([said] if turn.say else []), *calls],
        "usage": {"input_tokens": 90, "output_tokens": 10, "total_tokens": 100},
    }


CHECKS = {"anthropic": check_anthropic, "openai": check_openai, "responses": check_responses}
REPLIES = {"anthropic": as_anthropic, "openai": as_openai, "responses": as_responses}


class Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        provider = self.server
        provider.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        number = len(provider.requests)
        turn = self.objection() or provider.turns[min(number, len(provider.turns)) - 1]
        if isinstance(turn, Silence):
            provider.closing.wait()
            return
        if isinstance(turn, Turn):
            turn = Raw(200, REPLIES[provider.api](turn, number))
        is_text = isinstance(turn.body, str)
        self.send_response(turn.status)
        for name, value in {"Content-Type": "text/html" if is_text else "application/json", **turn.headers}.items():
            self.send_header(name, value)
        body = (turn.body if is_text else json.dumps(turn.body)).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def objection(self) -> Raw | None:
        provider, is_anthropic = self.server, self.server.api == "anthropic"
        key = self.headers["x-api-key"] if is_anthropic else self.headers["Authorization"].removeprefix("Bearer ")
        if key != KEY:
            return Raw(401, {"error": {"message": f"Incorrect API key provided: {key}."}})
        try:
            assert self.path == PATHS[provider.api]
            assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in provider.tools())
            CHECKS[provider.api](provider.requests[-1])
        except (AssertionError, KeyError, ValueError) as error:
            return Raw(400, {"error": {"message": f"invalid request: {error!r}"}})
        return None

    def log_message(self, format: str, *args: Any) -> None:
        pass
