"""The components that a stack offers."""

from kbc_iac.keboola.http import Request
from kbc_iac.keboola.replies import ComponentReply, Many, Reply, parsed
from kbc_iac.keboola.session import Session
from kbc_iac.keboola.storage_api import step


class _Catalog(Reply):
    components: Many[ComponentReply] = ()


def component_detail(session: Session, component: str) -> ComponentReply | None:
    url = f"{session.api}/branch/{step(session.readable_branch_id)}/components/{step(component)}"
    what = f"the component {component}"
    reply = session.http.find(Request(f"read {what}", "GET", url, is_optional=True))
    return None if reply is None else parsed(ComponentReply, reply, what)


def component_ids(session: Session) -> frozenset[str]:
    what, query = "the stack's components", {"exclude": "componentDetails"}
    request = Request(f"list {what}", "GET", session.api, query=query, with_token=False, is_optional=True)
    return frozenset(
        component.id for component in parsed(_Catalog, session.http.read(request), what).components
    )
