"""The connection to the `/stream` route of a reins server."""

import http.client
import json
import os
import select
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

USUAL_URL = "http://127.0.0.1:8000"
PATIENCE_S = 2

Answer = dict[str, Any]


class LinkError(Exception):
    """reins cannot be reached, or will not talk."""


class Link:
    def __init__(self, url: str | None) -> None:
        given = url or os.environ.get("REINS_URL") or USUAL_URL
        address = urlsplit(given if "://" in given else f"http://{given}")
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        self.address = address.netloc
        self.connection = kind(address.netloc, timeout=PATIENCE_S)
        # reins tells senders apart by this name.
        program = Path(sys.argv[0]).name.encode("ascii", "replace").decode()
        self.headers = {"User-Agent": f"{program} (process {os.getpid()})".strip()}
        if token := os.environ.get("REINS_TOKEN"):
            self.headers["Authorization"] = f"Bearer {token}"
        if key := os.environ.get("REINS_POLICY_KEY"):
            self.headers["Reins-Policy-Key"] = key

    def look(self) -> Answer:
        """Where the arm is, and whether it may move."""
        return self._ask("GET", None)

    def send(self, targets: dict[str, float]) -> Answer:
        return self._ask("POST", json.dumps(targets).encode())

    def close(self) -> None:
        self.connection.close()

    def _ask(self, method: str, body: bytes | None) -> Answer:
        # reins closes a connection that has long been idle, to make room.
        if self.connection.sock and select.select([self.connection.sock], [], [], 0)[0]:
            self.close()
        try:
            self.connection.request(method, "/stream", body, self.headers)
            response = self.connection.getresponse()
            text = response.read().decode(errors="replace")
        except (OSError, http.client.HTTPException) as error:
            self.close()
            raise LinkError(f"No server answers at {self.address} ({error}). Is `reins serve` running?") from error
        if response.status != http.client.OK:
            cure = " Set REINS_TOKEN." if response.status == http.client.UNAUTHORIZED else ""
            raise LinkError(f"The server at {self.address} answers {response.status}: {text[:200]}{cure}")
        answer: Answer = json.loads(text)
        return answer
