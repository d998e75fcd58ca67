"""Reads the stack's catalog of components: which ids exist, and each component's JSON schemas."""

from kbc_iac.keboola.http import Request, quote_id
from kbc_iac.keboola.replies import ComponentReply, Many, Reply, parse_reply
from kbc_iac.keboola.session import Session


class _Catalog(Reply):
    components: Many[ComponentReply] = ()


def component_detail(session: Session, component: str) -> ComponentReply | None:
    url = f"{session.api}/branch/{quote_id(session.readable_branch_id)}/components/{quote_id(component)}"
    what = f"the component {component}"
    reply = session.http.find(Request(f"read {what}", "GET", url, is_optional=True))
    return None if reply is None else parse_reply(ComponentReply, reply, what)


def component_ids(session: Session) -> frozenset[str]:
    return frozenset(component.id for component in listed_components(session))


def listed_components(session: Session) -> tuple[ComponentReply, ...]:
    """Returns the stack's public components, without their schemas."""
    what = "the stack's components"
    query = {"exclude": "componentDetails"}
    request = Request(f"list {what}", "GET", session.api, query=query, with_token=False, is_optional=True)
    return parse_reply(_Catalog, session.http.read(request), what).components
