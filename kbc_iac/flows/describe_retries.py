"""Puts a flow's `retry` and `delay` into words, for `explain` and for diagrams."""

from kbc_iac.flows.flow_graph import DEFAULT_RETRY_PARAMS, as_number
from kbc_iac.model.json_values import Json, dig, objects_in
from kbc_iac.syntax.printable_text import as_json

_ERROR_TESTS = {"errorMessageContains": "contains", "errorMessageExact": "is"}


def describe_delay(delay: Json) -> str:
    """Returns a text such as "waits 60 s", or an empty one if the task starts at once."""
    return "" if delay is None or _is_zero(delay) else f"waits {_number(delay)} s"


def describe_retry(retry: Json, *, in_full: bool = False) -> str:
    """Returns a text such as "up to 2 retries, 10 s apart". In full, it also says what holds by default."""
    retries, retries_note = _parameter(retry, "maxRetries", in_full)
    delay, delay_note = _parameter(retry, "delay", in_full)
    if _is_zero(retries):
        return "no retries"
    is_one = as_number(retries) == 1
    how_often = "1 retry" if is_one else f"up to {_number(retries)} retries"
    pause = "at once" if _is_zero(delay) else f"{_number(delay)} s {'later' if is_one else 'apart'}"
    tests = " or ".join(
        f"{_ERROR_TESTS.get(str(test.get('type')), as_json(test.get('type')))} {as_json(test.get('value'))}"
        for _, test in objects_in(dig(retry, "retryOn"))
    )
    errors = f", if the error {tests}" if tests else ", on any error" * in_full
    return f"{how_often}{retries_note}, {pause}{delay_note}{errors}"


def _parameter(retry: Json, name: str, in_full: bool) -> tuple[Json, str]:
    written = dig(retry, "strategyParams", name)
    return (DEFAULT_RETRY_PARAMS[name], " (default)" * in_full) if written is None else (written, "")


def _is_zero(value: Json) -> bool:
    number = as_number(value)
    return number is not None and number <= 0


def _number(value: Json) -> str:
    """Keeps the spelling, so that a sensitive value is still recognised and masked."""
    return as_json(value) if as_number(value) is None else str(value)
