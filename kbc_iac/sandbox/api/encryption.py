"""The Encryption service. It takes no token, checks no id, stores nothing and never decrypts."""

from typing import Any

from werkzeug import Response

from kbc_iac.sandbox import fake_ciphers as cipher
from kbc_iac.sandbox.api.routes import Call, Routes
from kbc_iac.sandbox.errors import ApiError
from kbc_iac.sandbox.request_fields import json_body

routes = Routes()


@routes.add("POST", "/encrypt", public=True)
def encrypt(call: Call) -> Any:
    binding = call.query().given(*cipher.BINDING_PARAMETERS)
    cipher.prefix(binding)  # a bad binding is refused even when there is nothing to encrypt
    if call.request.is_json:
        return cipher.encrypt_marked(json_body(call.request), binding)
    if call.request.mimetype == "text/plain":
        return Response(cipher.encrypt(call.request.get_data(as_text=True), binding), mimetype="text/plain")
    raise ApiError(400, "Content-Type must be application/json or text/plain.")
