"""How many requests a server is sent at once: more while it keeps up, and fewer when it says that they are too many."""

_FIRST_LEVEL = 4
# Until the server first objects, each reply makes room for this many more requests.
_QUICK_GROWTH = 3
# A server may queue what it cannot do at once. Its queue should take no more than this share of a call's deadline.
_SHARE_OF_DEADLINE = 1 / 3
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 30.0
# A server that has never answered, and turns down a lone request this often, is not merely busy.
_LONE_TRIES = 3


class RequestPace:
    """Times are in seconds, on any one clock."""

    def __init__(self, most: int, deadline: float) -> None:
        self._most, self._deadline = most, deadline
        self._level = float(min(_FIRST_LEVEL, most))
        self._slowed_at: float | None = None
        self._paused_until = 0.0
        self._has_answered = False
        # Since the last reply: when the server began to object, how often it has, and how often to a lone request.
        self._objecting_since: float | None = None
        self._objections = self._lone_objections = 0
        self._began, self._replies = 0.0, 0

    def begin(self, now: float) -> None:
        """A run of requests starts. The time since the last run says nothing about the server's speed."""
        self._began, self._replies = now, 0

    def allowed(self, now: float) -> int:
        return 0 if now < self._paused_until else int(self._level)

    def answered(self, now: float) -> None:
        self._has_answered, self._objecting_since, self._objections = True, None, 0
        self._replies += 1
        growth = _QUICK_GROWTH if self._slowed_at is None else 1 / self._level
        per_second = self._replies / max(now - self._began, 1e-3)
        can_clear = max(_FIRST_LEVEL, per_second * self._deadline * _SHARE_OF_DEADLINE)
        self._level = min(self._level + growth, can_clear, self._most)

    def back_off(self, now: float, sent_at: float, in_flight: int, wait: float | None) -> bool:
        """The server said 429, perhaps with how long to `wait`. Returns whether to try that request again."""
        if self._objecting_since is None:
            self._objecting_since = now
        # The requests that were sent at the old level all tell the same thing.
        if self._slowed_at is None or sent_at >= self._slowed_at:
            self._level, self._slowed_at = max(1.0, min(self._level, in_flight) / 2), now
            self._objections += 1
            if in_flight == 1:
                self._lone_objections += 1
        if wait is None:
            wait = min(_FIRST_PAUSE * 2 ** max(0, self._objections - 1), _LONGEST_PAUSE)
        is_hopeless = not self._has_answered and self._lone_objections >= _LONE_TRIES
        if is_hopeless or now + wait - self._objecting_since >= self._deadline:
            return False
        self._paused_until = max(self._paused_until, now + wait)
        return True
