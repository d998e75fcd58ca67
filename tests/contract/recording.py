"""Cassettes that are safe to commit, even when they are recorded from a real project."""

import json
from pathlib import Path

import vcr

CASSETTES = Path(__file__).with_name("cassettes")
OWN_PREFIX = "kbc-iac-contract-"
FILTERED = "[filtered]"

_PRIVATE_KEYS = ("token", "creatorToken", "admin")  # the last two name a person


def cassette(path, *, record):
    if record:
        path.unlink(missing_ok=True)
    recorder = vcr.VCR(
        record_mode="all" if record else "none",
        match_on=("method", "path", "query", "body"),
        decode_compressed_response=True,
        before_record_request=_clean_request,
        before_record_response=_clean_response,
    )
    return recorder.use_cassette(str(path))


def _clean_request(request):
    request.headers = _content_type(request.headers)
    request.body = _clean_body(request.body)
    return request


def _clean_response(response):
    response["headers"] = _content_type(response["headers"])
    response["body"]["string"] = _clean_body(response["body"]["string"])
    return response


def _content_type(headers):
    """The one header that is kept, so no token or cookie is."""
    return {name: value for name, value in headers.items() if name.lower() == "content-type"}


def _clean_body(body):
    try:
        value = json.loads(body)
    except (TypeError, ValueError):
        return body
    if _is_verification(value):
        value["description"] = FILTERED  # usually an e-mail address
    return json.dumps(_cleaned(value)).encode()


def _is_verification(value):
    return isinstance(value, dict) and "isMasterToken" in value


def _cleaned(value, key=""):
    if key in _PRIVATE_KEYS:
        return FILTERED
    if isinstance(value, dict):
        return {name: _cleaned(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item) for item in value if not _is_foreign(item)]
    is_plain_secret = key.startswith("#") and not str(value).startswith("KBC::")
    return FILTERED if is_plain_secret else value


def _is_foreign(item):
    """Whether an entry of a listing is the project's own, and not the tests'."""
    if not isinstance(item, dict):
        return False
    if item.keys() & {"stage", "isAlias", "operationName"}:  # a bucket, a table or a job
        return OWN_PREFIX not in json.dumps(item)
    if "configurations" in item:
        return all(map(_is_foreign, item["configurations"]))
    config_id = item["id"] if "currentVersion" in item else item.get("configurationId", OWN_PREFIX)
    return not str(config_id).startswith(OWN_PREFIX)
