"""How long work reports on itself, and gives way."""


class Progress:
    """Reports nowhere. The job runner's subclass stores progress and may raise `Cancelled` from any method."""

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        """Say how far the work is. A total of 0 means unknown. Never call this inside a transaction."""

    def tick(self) -> None:
        """Give way to cancels and quick requests. Never call this inside a transaction."""

    def note(self, message: str) -> None:
        """Tell the user something that is not an error."""


SILENT = Progress()


class Background(Progress):
    """For small work inside a stage: it gives way, but leaves the stage's bar alone."""

    def __init__(self, outer: Progress) -> None:
        self._outer = outer

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._outer.tick()

    def tick(self) -> None:
        self._outer.tick()

    def note(self, message: str) -> None:
        self._outer.note(message)


class Renamed(Background):
    """Shows another step's bar under this stage's name."""

    def __init__(self, outer: Progress, stage: str) -> None:
        super().__init__(outer)
        self._stage = stage

    def update(self, stage: str, done: int = 0, total: int = 0) -> None:
        self._outer.update(self._stage, done, total)
