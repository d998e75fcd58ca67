"""The Encryption service's endpoint. It needs no token, checks no ids, stores nothing and never decrypts."""

from typing import Any

from werkzeug import Response

from kbc_iac.sandbox.api.routes import Call, route
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.fake_ciphers import BINDING_PARAMETERS, cipher_prefix, encrypt, encrypt_secret_keys
from kbc_iac.sandbox.request_fields import json_body


@route("POST", "/encrypt", public=True)
def encrypt_body(call: Call) -> Any:
    binding = call.query().given(*BINDING_PARAMETERS)
    cipher_prefix(binding)  # refuses invalid parameters, even if there is nothing to encrypt
    if call.request.is_json:
        return encrypt_secret_keys(json_body(call.request), binding)
    if call.request.mimetype == "text/plain":
        return Response(encrypt(call.request.get_data(as_text=True), binding), mimetype="text/plain")
    raise ApiError(400, "Content-Type must be application/json or text/plain.")
