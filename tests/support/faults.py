"""Ways for a request to go wrong, and the means to aim one at a particular request."""

import threading
from collections import Counter
from contextlib import contextmanager
from datetime import datetime, timedelta
from unittest import mock

from werkzeug import Response

from kbc_iac.kinds.configuration.apply import pending_deletes
from tests.support.server import refusal

_PAGE = "<html><body><h1>Something went wrong</h1></body></html>"


def lose_reply(forward):
    """The request takes effect. Short of the length that it announced, the server drops the connection."""
    forward()
    return Response(iter([b"{"]), headers={"Content-Length": "1000"})


def fail_afterwards(forward):
    forward()
    return refusal(500)


def page(status):
    return lambda _: Response(_PAGE, status, mimetype="text/html")


FAULTS = {
    "500": lambda _: refusal(500),
    "lost-reply": lose_reply,
    "429": lambda _: refusal(429),
    "503": lambda _: Response('{"status": "maintenance", "reason": "Moving"}', 503, {"Retry-After": "0"}),
    "html-502": page(502),
    "html-404": page(404),
}


class Tracker:
    """An `intercept` that names each request by its URL and its turn there, as parallel reads keep no order.

    `answers` maps a name to what deals with that request.
    """

    def __init__(self, answers=None):
        self.seen = {}
        self.fired = set()
        self._answers = answers or {}
        self._turns = Counter()
        self._lock = threading.Lock()

    def __call__(self, call, forward):
        with self._lock:
            url = f"{call}?{call.query}"
            self._turns[url] += 1
            name = f"{url}#{self._turns[url]}"
            self.seen[name] = call
        if name not in self._answers:
            return forward()
        self.fired.add(name)
        return self._answers[name](forward)


@contextmanager
def naming(case):
    """Adds the case to a failure in a loop over many."""
    try:
        yield
    except AssertionError as failure:
        failure.add_note(f"at {case}")
        raise


def save(world):
    """The sandbox's whole database."""
    with world.sandbox._store.transaction() as root:
        return root.db.serialize()


def load(world, saved):
    store = world.sandbox._store
    with store._lock:
        store._db.deserialize(saved)
    world.server.calls.clear()
    world.server.intercept = None


def states_of(world, action):
    """The database after each write of `action`, by the write's name, starting with how it was before.

    A process that dies just before or just after any of its requests leaves one of these behind.
    """
    tracker, states = Tracker(), {"the start": save(world)}

    def watch(call, forward):
        response = tracker(call, forward)
        if call.is_write:
            states[f"{len(states)}: {call}"] = save(world)
        return response

    world.server.intercept = watch
    action()
    world.server.intercept = None
    return states, tracker.seen


class Gate:
    """Holds the first request that matches, before or after it takes effect, until the block ends."""

    def __init__(self, server, matches, *, after=False):
        self._reached, self._open, self._after = threading.Event(), threading.Event(), after
        self.drops = False  # set it to throw away a request that is held before its effect
        server.on(matches, self._hold)

    def _hold(self, forward):
        response = forward() if self._after else None
        self._reached.set()
        self._open.wait(60)
        return response or (refusal(500) if self.drops else forward())

    def wait(self):
        assert self._reached.wait(60), "the request never came"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._open.set()


def minutes_later(minutes):
    """Within the block, a delete that got no answer is this much older."""
    clock = mock.Mock(now=lambda zone: datetime.now(zone) + timedelta(minutes=minutes))
    return mock.patch.object(pending_deletes, "datetime", clock)
