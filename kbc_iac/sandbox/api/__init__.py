"""The sandbox's endpoints, one module for each area. All services share one host, as their paths do not clash."""

import re
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from werkzeug import Request
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from kbc_iac.sandbox.api.routes import ROUTES, STORAGE, Call, StartedJob
from kbc_iac.sandbox.api.storage_jobs import advance_jobs
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Node

_IN_BRANCH = re.compile(rf"{STORAGE}/branch/([^/]+)(/.+)")

for _module in iter_modules(__path__):  # importing a module adds its endpoints to ROUTES
    import_module(f"{__name__}.{_module.name}")


def handle_request(request: Request, root: Node, quirks: Quirks, job_seconds: float) -> tuple[int, Any]:
    """Runs the endpoint that matches the request. Returns the reply's status and body, or raises `ApiError`.

    An `ApiError` undoes the endpoint's writes, but not those of the Storage jobs that ended during the request.
    """
    path, branch_id = request.path.rstrip("/"), None
    if match := _IN_BRANCH.fullmatch(path):
        path, branch_id = STORAGE + match[2], match[1]
    no_such_endpoint = f"The sandbox has no {request.method} {request.path}."
    try:
        route, arguments = _url_map().bind("").match(path or "/", request.method)
    except HTTPException as error:
        raise ApiError(error.code or 404, no_such_endpoint) from None
    if branch_id and not route.takes_branch:
        raise ApiError(404, no_such_endpoint)
    call = Call(request, root, quirks, job_seconds, branch_id)
    if branch_id or not route.is_public:
        call.authenticate()
        advance_jobs(call)
        call.project.branch(branch_id or "default")  # an unknown branch is a 404 on every route
    with root.savepoint():
        reply = route.handler(call, **arguments)
    return 202 if isinstance(reply, StartedJob) else route.status, reply


@cache
def _url_map() -> Map:
    rules = [Rule(route.path, methods=[route.method], endpoint=route) for route in ROUTES]
    return Map(rules, merge_slashes=False)
