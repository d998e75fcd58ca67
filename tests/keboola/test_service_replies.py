"""What the services beside Storage may answer."""

import httpx
import pytest

from kbc_iac.keboola.encryption_and_scheduler import Encryption
from kbc_iac.keboola.http import Http
from kbc_iac.keboola.triggers_and_notifications import Subscriptions
from kbc_iac.model.diagnostics import KbcIacError

URL = "https://service.keboola.com"


def answering(reply):
    transport = httpx.MockTransport(lambda _: httpx.Response(200, json=reply))
    return Http(httpx.Client(transport=transport), {}, [])


@pytest.mark.parametrize("value", ["hunter2", "KBC::hunter2", "{{ vault.hunter2 }}", None])
def test_what_comes_back_from_encryption_must_be_a_cipher(value):
    with pytest.raises(KbcIacError, match="does not have a cipher") as refusal:
        Encryption(answering({"#0": value}), URL, "1").encrypt(["hunter2"], None)
    assert "hunter2" not in str(refusal.value)


def test_only_lasting_subscriptions_to_one_configuration_in_this_branch_count():
    def subscription(name, filters, **more):
        listed = [{"field": field, "value": value, "operator": "=="} for field, value in filters.items()]
        recipient = {"channel": "email", "address": "a@example.com"}
        return {"id": name, "event": "job-failed", "recipient": recipient, "filters": listed, **more}

    ours = {"job.component.id": "keboola.flow", "job.configuration.id": 123}
    reply = [
        subscription("this branch", ours | {"branch.id": 7}),
        subscription("every branch", ours),
        subscription("another branch", ours | {"branch.id": "8"}),
        subscription("the project", {}),
        subscription("a component", {"job.component.id": "keboola.flow"}),
        subscription("expires", ours, expiresAt="2030-01-01T00:00:00+00:00"),
    ]
    found = Subscriptions(answering(reply), URL, "7").all()
    assert [(one.id, str(one.owner)) for one in found] == [
        ("this branch", "keboola.flow/123"),
        ("every branch", "keboola.flow/123"),
    ]
    assert found[1].item == found[0].item | {
        "id": f"{found[0].item['id']} in every branch",
        "every_branch": True,
    }
