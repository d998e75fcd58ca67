"""The hub's repository over HTTP. Like a private one on GitHub, it asks for a token."""

import os
import subprocess

from werkzeug import Request, Response

from tests.github.hub import NAME


def git_server(hub):
    @Request.application
    def answer(request):
        if not request.path.startswith(f"/{NAME}/"):
            return Response(status=404)
        if not (request.authorization and hub.knows(request.authorization.password)):
            return Response(status=401, headers={"WWW-Authenticate": "Basic"})
        variables = {name: value for name, value in request.environ.items() if isinstance(value, str)} | {
            "PATH": os.environ["PATH"],
            "PATH_TRANSLATED": f"{hub.path}{request.path.removeprefix(f'/{NAME}')}",
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": request.authorization.username,
        }
        done = subprocess.run(
            ["git", "http-backend"], input=request.get_data(), env=variables, stdout=subprocess.PIPE
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(body, headers.pop("Status", 200), headers)

    return answer
