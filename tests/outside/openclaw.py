"""A real OpenClaw with a home folder of its own, between a scripted model and a stand-in for Telegram on loopback."""

import itertools
import json
import os
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, TypeVar

from harness import REINS, Json

TOOLS = Path(__file__).parents[2] / ".reins/agents"
# OpenClaw takes many seconds to start, and longer on a busy machine.
PATIENCE = 240.0
OWNER, GUEST, STRANGER = 1001, 1002, 1003

T = TypeVar("T")
Calls = list[tuple[str, Json]]
Step = Calls | Callable[[], Calls]


def eventually(condition: Callable[[], T], what: str) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


def node_environment(home: Path) -> dict[str, str]:
    """Has no key, proxy or setting of whoever runs the tests."""
    programs = TOOLS / "app/node_modules/.bin"
    assert (programs / "openclaw").exists(), "run need_agent_tools from scripts/lib/agents.sh first"
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    return {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ} | {
        "PATH": f"{programs}:{TOOLS / 'node/bin'}:{os.environ['PATH']}",
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "NODE_COMPILE_CACHE": str(TOOLS / "cache"),
        "NO_COLOR": "1",
        "DO_NOT_TRACK": "1",
        "OPENCLAW_OFFLINE": "1",
        "OPENCLAW_NO_AUTO_UPDATE": "1",
        "OPENCLAW_DISABLE_BONJOUR": "1",
    }


class Service(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def answer(self, path: str, request: Json) -> tuple[str, str]:
        """Gives a content type and a body."""
        raise NotImplementedError

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Service

    def do_POST(self) -> None:
        kind, body = self.server.answer(self.path, self.fields())
        try:
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())
        except ConnectionError:
            pass  # OpenClaw has given up a long poll, or a turn.

    def do_GET(self) -> None:
        self.do_POST()

    def fields(self) -> Json:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers["Transfer-Encoding"] and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:size]
        if self.headers.get_content_maintype() != "multipart":
            return dict(json.loads(body or "{}"))
        parts = message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body).walk()
        return {
            str(part.get_param("name", header="Content-Disposition")): part.get_payload(decode=True) for part in parts
        }

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Model(Service):
    """OpenAI's streaming API. Each request of a turn gets the next step of `steps`, and then `last_words`."""

    def __init__(self) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self.last_words = "Done."
        self.requests: list[Json] = []
        self.ids = itertools.count()

    def answer(self, path: str, request: Json) -> tuple[str, str]:
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps and request.get("tools") else []
        functions = [
            {"name": name, "arguments": json.dumps(given)} for name, given in (step() if callable(step) else step)
        ]
        calls = [
            {"index": index, "id": f"call{next(self.ids)}", "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        delta = {"role": "assistant"} | ({"tool_calls": calls} if calls else {"content": self.last_words})
        choices = [{"delta": delta}, {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"}]
        chunks = [
            json.dumps({"object": "chat.completion.chunk", "choices": [{"index": 0, **each}]}) for each in choices
        ]
        return "text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])

    def steps_asked(self) -> list[Json]:
        """Leaves out OpenClaw's housekeeping, such as asking for a conversation's title."""
        return [request for request in self.requests if request.get("tools")]

    def messages(self) -> list[Json]:
        return list(self.steps_asked()[-1]["messages"])

    def prompt(self) -> str:
        return str(self.messages()[0]["content"])

    def images(self) -> list[str]:
        parts = [part for each in self.messages() if isinstance(each["content"], list) for part in each["content"]]
        return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]

    def results(self) -> list[str]:
        return [message["content"] for message in self.messages() if message["role"] == "tool"]


class Telegram(Service):
    """As much of the Bot API as private chats need."""

    def __init__(self) -> None:
        super().__init__()
        self.updates: list[Json] = []
        self.sent: list[Json] = []
        self.menu: list[str] = []
        self.polled = False

    def answer(self, path: str, request: Json) -> tuple[str, str]:
        method = path.split("?")[0].rsplit("/", 1)[-1]
        result: Any = True
        if method == "getMe":
            result = {"id": 42, "is_bot": True, "first_name": "Robot", "username": "robot_bot"}
        elif method == "getWebhookInfo":
            result = {"url": "", "pending_update_count": 0}
        elif method == "getUpdates":
            self.polled = True
            time.sleep(0.1)
            result = [update for update in self.updates if update["update_id"] >= request.get("offset", 0)]
        elif method == "setMyCommands":
            self.menu = [command["command"] for command in request["commands"]]
        elif method.startswith(("send", "edit")) and method != "sendChatAction":
            chat = int(request["chat_id"])
            self.sent.append({**request, "method": method, "chat_id": chat})
            result = {"message_id": 10_000 + len(self.sent), "date": 1, "chat": {"id": chat, "type": "private"}}
        return "application/json", json.dumps({"ok": True, "result": result})

    def write(self, sender: int, text: str) -> None:
        number = len(self.updates) + 1
        command = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}] if text[0] == "/" else []
        message = {
            "message_id": number,
            "date": int(time.time()),
            "chat": {"id": sender, "type": "private"},
            "from": {"id": sender, "is_bot": False, "first_name": f"Person {sender}"},
            "text": text,
            "entities": command,
        }
        self.updates.append({"update_id": number, "message": message})

    def texts(self, chat: int) -> list[str]:
        return [each["text"] for each in self.sent if each["chat_id"] == chat and "text" in each]

    def ask(self, sender: int, text: str) -> str:
        """Writes to the bot, and gives its next message in that chat."""
        before = len(self.texts(sender))
        self.write(sender, text)
        return eventually(lambda: self.texts(sender)[before:], f"an answer to {text}")[0]


class OpenClaw:
    def __init__(self, home: Path, **more_settings: Json) -> None:
        self.env = node_environment(home)
        self.folder = home / ".openclaw"
        self.reins_state = home / ".local/state/reins"
        self.log = home / "gateway.log"
        self.model, self.telegram = Model(), Telegram()
        self.gateway: subprocess.Popen[bytes] | None = None
        self.turns = itertools.count()
        self.folder.mkdir(mode=0o700)
        self.settings = self.offline_settings(home) | more_settings
        (self.folder / "openclaw.json").write_text(json.dumps(self.settings))

    def offline_settings(self, home: Path) -> Json:
        """All that concerns tools, skills and pictures is left at OpenClaw's defaults."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        model = {"id": "m", "name": "m", "input": ["text", "image"], "contextWindow": 200_000, "maxTokens": 4096}
        provider = {"baseUrl": f"{self.model.url}/v1", "api": "openai-completions", "apiKey": "none", "models": [model]}
        telegram = {
            "botToken": "42:stand-in",
            "apiRoot": self.telegram.url,
            "dmPolicy": "allowlist",
            "allowFrom": [str(OWNER), str(GUEST)],
            "streaming": {"mode": "off"},
        }
        agent = {"model": {"primary": "scripted/m"}, "skipBootstrap": True, "heartbeat": {"every": "0m"}}
        return {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(home / "openclaw.log")},
            "gateway": {"mode": "local", "bind": "loopback", "port": port, "auth": {"token": "for-this-test"}},
            "cron": {"enabled": False},
            "agents": {"defaults": agent},
            "models": {"catalogRefresh": {"enabled": False}, "providers": {"scripted": provider}},
            "channels": {"telegram": telegram},
            "commands": {"ownerAllowFrom": [f"telegram:{OWNER}"]},
        }

    def run(self, *arguments: str) -> str:
        done = subprocess.run(
            ["openclaw", *arguments], env=self.env, capture_output=True, text=True, timeout=PATIENCE, check=False
        )
        assert done.returncode == 0, done
        return done.stdout

    def install(self, *flags: str) -> Json:
        command = [str(REINS), "openclaw", "install", *flags]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=3 * PATIENCE, check=False)
        return dict(json.loads(done.stdout))

    def start(self) -> None:
        with self.log.open("w") as log:
            self.gateway = gateway = subprocess.Popen(
                ["openclaw", "gateway", "run"], env=self.env, stdout=log, stderr=log
            )
        eventually(lambda: self.telegram.polled or gateway.poll() is not None, "the Gateway")
        assert gateway.poll() is None, self.log.read_text()

    def end(self) -> None:
        if self.gateway:
            self.gateway.terminate()
            try:
                self.gateway.wait(60)
            finally:
                self.gateway.kill()
        self.model.close()
        self.telegram.close()

    def begin_turn(self, *steps: Step) -> None:
        self.model.steps, self.model.last_words = list(steps), f"Finished turn {next(self.turns)}."
        self.telegram.write(OWNER, "Do the next thing.")

    def finish_turn(self) -> None:
        eventually(lambda: self.model.last_words in self.telegram.texts(OWNER), "the end of the turn")

    def turn(self, *steps: Step) -> list[str]:
        """The owner writes, and the model takes these steps. Gives the last results that it saw, one for each step."""
        self.begin_turn(*steps)
        self.finish_turn()
        return self.model.results()[-len(steps) :]


def robot(tool: str, **arguments: Any) -> Calls:
    """By default, OpenClaw offers a model MCP tools only through `tool_call`."""
    return [("tool_call", {"id": f"reins__{tool}", "args": arguments})]
