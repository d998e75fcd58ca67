"""The sandbox's errors: `SandboxError` is raised to Python callers, and `ApiError` is sent as an HTTP reply."""


class SandboxError(Exception):
    """Raised when the sandbox cannot use its file, its port or an input. The message is written for the user."""


class ApiError(Exception):
    """Raised by an endpoint to send an error reply. `code` is text such as "notFound", or else the HTTP status."""

    def __init__(self, status: int, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code or status


class EarlyError(ApiError):
    """A 400 that always comes in place of a Storage job. Other refusals can come as a failed job too."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(400, message, code)


class JobError(ApiError):
    """A refusal that a Storage job meets only as it runs. What the job has written by then is kept."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(400, message, code)


def access_denied(message: str = "You don't have access to the resource.") -> ApiError:
    return ApiError(403, message, "accessDenied")
