"""The endpoints. Every service answers on the one host, since their paths do not clash."""

import re
from functools import cache
from typing import Any

from werkzeug import Request
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from kbc_iac.sandbox.api import (
    branches,
    components,
    configurations,
    encryption,
    job_queue,
    metadata,
    notifications,
    rows,
    scheduler,
    storage_jobs,
    tables,
    tokens,
    triggers,
    vault,
    versions,
)
from kbc_iac.sandbox.api.routes import STORAGE, Call
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.quirks import Quirks
from kbc_iac.sandbox.sqlite_store import Node

_MODULES = (
    branches,
    components,
    configurations,
    encryption,
    storage_jobs,
    metadata,
    notifications,
    job_queue,
    rows,
    scheduler,
    tables,
    tokens,
    triggers,
    vault,
    versions,
)
_IN_BRANCH = re.compile(rf"{STORAGE}/branch/([^/]+)(/.+)")


def answer(request: Request, root: Node, quirks: Quirks) -> tuple[int, Any]:
    """The status and payload of a request that succeeds."""
    path, branch_id = request.path.rstrip("/"), None
    if match := _IN_BRANCH.fullmatch(path):
        path, branch_id = STORAGE + match[2], match[1]
    missing = f"The sandbox has no {request.method} {request.path}."
    try:
        route, arguments = _urls().bind("").match(path or "/", request.method)
    except HTTPException as error:
        raise ApiError(error.code or 404, missing) from None
    if branch_id and not route.takes_branch:
        raise ApiError(404, missing)
    call = Call(request, root, quirks, branch_id)
    if branch_id or not route.is_public:
        call.authenticate()
    return route.status, route.handler(call, **arguments)


@cache
def _urls() -> Map:
    routes = [route for module in _MODULES for route in module.routes.added]
    return Map([Rule(r.path, methods=[r.method], endpoint=r) for r in routes], merge_slashes=False)
