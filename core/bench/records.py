"""What the bench reports. Light enough for the interface to import."""

from enum import StrEnum
from typing import NamedTuple, TypedDict


class RoleStatus(StrEnum):
    OK = "ok"
    # A library that only this role needs is not installed.
    SKIPPED = "skipped"
    FAILED = "failed"


class Measured(NamedTuple):
    # Items a second, with Multimon and with the model's own library on the same device.
    rate: float
    library_rate: float
    # How far Multimon's results lie from the CPU's, and how far they may.
    error: float
    limit: float


class RoleResult(TypedDict):
    """The figures are None where a role was skipped or broke, and `detail` says why."""

    name: str
    status: RoleStatus
    ok: bool
    detail: str
    unit: str
    rate: float | None
    library_rate: float | None
    error: float | None
    limit: float | None
    seconds: float


class MainJobResult(TypedDict):
    """A count is None where the job did not get so far, and `detail` says why."""

    status: RoleStatus
    detail: str
    captions: int | None
    failures: int | None
    generated: int | None
    # By the command of each finished step.
    seconds: dict[str, float]
    # The seconds that the scrape should take.
    goal: float


class BenchResult(TypedDict):
    device: str
    roles: list[RoleResult]
    # Only on a GPU.
    main_job: MainJobResult | None
    seconds: float
    passed: bool
