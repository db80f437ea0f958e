"""What the HTTP fakes share: the protocol, the record of requests, and scripted replies."""

import collections
import contextlib
import dataclasses
import http.client
import json
import threading
import time
import urllib.parse

from .listener import Listener


@dataclasses.dataclass(frozen=True)
class Reply:
    """`body` is bytes, text or a JSON value. With no status the service acts and answers as
    usual, so Reply(delay=2) is a slow success. The delay comes after acting. With `until`, the
    reply is also held until that event is set."""

    status: int | None = None
    body: object = b""
    headers: dict | None = None
    delay: float = 0
    drop: bool = False
    until: threading.Event | None = None


DROP = Reply(0, drop=True)
ACT_THEN_DROP = Reply(drop=True)


class Refusal(Exception):
    """Raised by handle() for what the real service would refuse; recorded as a violation."""

    def __init__(self, reply):
        super().__init__(reply)
        self.reply = reply


@dataclasses.dataclass
class Request:
    method: str
    path: str  # still percent-encoded, without the query
    query: dict
    headers: http.client.HTTPMessage
    body: bytes
    json: object  # None unless the body is JSON in valid UTF-8
    time: float
    status: int | None = None  # None until answered, and for good if dropped

    @property
    def form(self):
        if self.headers.get_content_type() != "application/x-www-form-urlencoded":
            return {}
        return dict(urllib.parse.parse_qsl(self.body.decode(errors="replace")))


class Service(Listener):
    """Subclasses define handle(request), which runs under the lock and returns a Reply."""

    KINDS = ()

    def __init__(self, tls=None):
        super().__init__()
        self.tls = tls
        self.requests = []
        self._scripts = {kind: collections.deque() for kind in (None, *self.KINDS)}
        self._always = {}

    @property
    def url(self):
        return f"{'https' if self.tls else 'http'}://{self.host}:{self.port}"

    def script(self, *replies, on=None):
        """Answer the next requests (of kind `on`, one of KINDS) so. None lets one through."""
        with self.lock:
            self._queue(on).extend(replies)

    def always(self, reply, on=None):
        """Answer so whenever the script is empty, until always(None)."""
        self._queue(on)
        self._always[on] = reply

    def kinds(self, request):
        """The names under which this request can be scripted, the narrowest first."""
        return ()

    def scripted(self, request, reply):
        """Lets a service hold the client to what a scripted reply told it."""

    def serve(self, sock):
        with contextlib.ExitStack() as stack:
            if self.tls:
                # Wrapping takes the descriptor over, and disconnect() needs the original.
                sock = stack.enter_context(self.tls.wrap_socket(sock.dup(), server_side=True))
            stream = stack.enter_context(sock.makefile("rb"))
            stopped = self.stopped
            while True:
                request = _read(stream, sock)
                reply = self._answer(request)
                while reply.until and not reply.until.is_set() and not stopped.wait(0.01):
                    continue
                if stopped.wait(reply.delay) or reply.drop:
                    return
                request.status = reply.status
                sock.sendall(_encode(reply))
                if request.headers.get("Connection", "").lower() == "close":
                    return

    def _queue(self, kind):
        if kind not in self._scripts:
            raise ValueError(f"on={kind!r} is not one of {self.KINDS}")
        return self._scripts[kind]

    def _next_scripted(self, request):
        kinds = [kind for kind in (*self.kinds(request), None) if kind in self._scripts]
        for kind in kinds:
            if self._scripts[kind]:
                return self._scripts[kind].popleft()
        return next(filter(None, map(self._always.get, kinds)), None)

    def _answer(self, request):
        with self.lock:
            self.requests.append(request)
            plan = self._next_scripted(request) or Reply()
            if plan.status is not None:
                self.scripted(request, plan)
                return plan
            try:
                reply = self.handle(request)
            except Refusal as refusal:
                reply = refusal.reply
                self.violations.append(
                    f"{request.method} {request.path}: {reply.status} {reply.body}")
            return dataclasses.replace(reply, delay=plan.delay, drop=plan.drop, until=plan.until)


def _read(stream, sock):
    line = stream.readline()
    arrival = time.monotonic()
    if not line.endswith(b"\n"):
        raise EOFError
    method, target, _ = line.decode("ascii").split(" ")
    headers = http.client.parse_headers(stream)
    if "Transfer-Encoding" in headers:
        raise NotImplementedError("chunked request")
    if headers.get("Expect", "").lower() == "100-continue":
        sock.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    length = int(headers.get("Content-Length", 0))
    body = stream.read(length)
    if len(body) < length:
        raise EOFError
    try:
        value = json.loads(body.decode())
    except ValueError:
        value = None
    path, _, query = target.partition("?")
    return Request(method, path, dict(urllib.parse.parse_qsl(query)), headers, body, value, arrival)


def _encode(reply):
    body, media = reply.body, "text/plain"
    if isinstance(body, str):
        body = body.encode()
    elif not isinstance(body, bytes):
        body, media = json.dumps(body).encode(), "application/json"
    headers = {"Content-Type": media, "Content-Length": len(body), **(reply.headers or {})}
    lines = [f"HTTP/1.1 {reply.status} {http.client.responses.get(reply.status, 'Unknown')}",
             *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode() + body
