"""The sandbox as a distant Keboola: each request waits, and comes over TLS."""

import asyncio
import gc
import ssl
import threading
import time
from contextlib import closing, contextmanager, suppress

import trustme

from kbc_iac.sandbox import Sandbox, serve

LATENCY = 0.05  # seconds


class Stack:
    def __init__(self, sandbox, certificates):
        self.sandbox = sandbox
        self.certificates = certificates
        self.url = None
        self.requests = []
        self._projects = 1

    def __call__(self, environ, start_response):
        self.requests.append(environ["REQUEST_METHOD"])
        time.sleep(LATENCY)
        return self.sandbox({**environ, "wsgi.url_scheme": "https"}, start_response)

    def new_project(self, snapshot=()):
        """Its id and its token."""
        self._projects += 1
        token = f"benchmark-{self._projects}"
        self.sandbox.add_project(self._projects)
        self.sandbox.add_token(token, project_id=self._projects)
        self.sandbox.load_snapshot(list(snapshot), self._projects)
        return self._projects, token


@contextmanager
def open_stack(folder, host, port, job_seconds=0):
    gc.set_threshold(200_000)  # the sandbox shares the machine with what is measured
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(host).configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    with closing(Sandbox(job_seconds=job_seconds)) as sandbox:
        stack = Stack(sandbox, folder / "ca.pem")
        with (
            serve(stack) as plain_url,
            _tls_front(host, port, context, int(plain_url.rpartition(":")[2])) as bound,
        ):
            stack.url = f"https://{host}" if bound == 443 else f"https://{host}:{bound}"
            yield stack


@contextmanager
def _tls_front(host, port, context, plain_port):
    async def pipe(reader, writer):
        with suppress(OSError), closing(writer):
            while chunk := await reader.read(2**18):
                writer.write(chunk)
                await writer.drain()

    async def relay(client_reader, client_writer):
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", plain_port)
        await asyncio.gather(pipe(client_reader, server_writer), pipe(server_reader, client_writer))

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(relay, host, port, ssl=context, backlog=1024))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(server.close)
