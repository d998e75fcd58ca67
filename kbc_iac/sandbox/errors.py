"""The sandbox's errors: `SandboxError` is raised to Python callers, and `ApiError` is sent as an HTTP reply."""


class SandboxError(Exception):
    """Raised when the sandbox cannot use its file, its port or an input. The message is written for the user."""


class ApiError(Exception):
    """Raised by an endpoint to send an error reply. `code` is text such as "notFound", or else the HTTP status."""

    def __init__(self, status: int, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code or status


def access_denied(message: str = "You don't have access to the resource.") -> ApiError:
    return ApiError(403, message, "accessDenied")
