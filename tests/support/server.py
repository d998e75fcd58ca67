"""The sandbox behind a door that sees every request, and can answer in its place."""

import io
import threading
from dataclasses import dataclass

from werkzeug import Request, Response


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    body: str
    token: str | None
    query: str

    @property
    def is_write(self):
        return self.method != "GET" and self.path != "/encrypt"

    @property
    def is_change(self):
        """A write to anything but the lease and the journal."""
        return (
            self.is_write and "kbc-iac-" not in self.path and '"configurationId": "kbc-iac-' not in self.body
        )

    def __str__(self):
        return f"{self.method} {self.path}"


class Server:
    """Set `intercept` to a function of a call and of `forward`, which has the sandbox answer it."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.calls = []
        self.intercept = None

    def __call__(self, environ, start_response):
        request = Request(environ)
        body = request.get_data()
        token = request.headers.get("X-StorageApi-Token")
        call = Call(request.method, request.path, body.decode(), token, request.query_string.decode())
        self.calls.append(call)

        def unread():
            return {**environ, "wsgi.input": io.BytesIO(body)}

        def forward():
            return Response.from_app(self.sandbox, unread(), buffered=True)

        if intercept := self.intercept:
            return intercept(call, forward)(environ, start_response)
        return self.sandbox(unread(), start_response)

    @property
    def writes(self):
        return [call for call in self.calls if call.is_write]

    @property
    def changes(self):
        return [call for call in self.calls if call.is_change]

    def on(self, matches, answer, times=1):
        """Lets `answer(forward)` deal with the first few calls that match."""
        left = threading.Semaphore(times)
        self.intercept = lambda call, forward: (
            answer(forward) if matches(call) and left.acquire(blocking=False) else forward()
        )


def refusal(status, text="refused", **headers):
    body = f'{{"error": "{text}", "exceptionId": "exception-7"}}'
    return Response(body, status, {name.replace("_", "-"): value for name, value in headers.items()})
