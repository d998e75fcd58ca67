"""The sandbox's endpoints, one module for each area. All services share one host, as their paths do not clash."""

import re
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from werkzeug import Request
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from kbc_iac.sandbox.api.routes import ROUTES, STORAGE, Call
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Node

_IN_BRANCH = re.compile(rf"{STORAGE}/branch/([^/]+)(/.+)")

for _module in iter_modules(__path__):  # importing a module adds its endpoints to ROUTES
    import_module(f"{__name__}.{_module.name}")


def handle_request(request: Request, root: Node, quirks: Quirks) -> tuple[int, Any]:
    """Runs the endpoint that matches the request. Returns the reply's status and body, or raises `ApiError`."""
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
    call = Call(request, root, quirks, branch_id)
    if branch_id or not route.is_public:
        call.authenticate()
    return route.status, route.handler(call, **arguments)


@cache
def _url_map() -> Map:
    rules = [Rule(route.path, methods=[route.method], endpoint=route) for route in ROUTES]
    return Map(rules, merge_slashes=False)
