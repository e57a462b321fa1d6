"""Every call of `Multimon` that the release accepted is still accepted, with the same defaults."""

import inspect

import pytest

from multimon_core import errors
from multimon_core.api import Multimon

from .interface import REQUIRED, describe_parameters, recorded

RELEASED = recorded("class.json")


@pytest.mark.parametrize("name", RELEASED["methods"])
def test_a_method_keeps_its_parameters_and_defaults(multimon, name):
    method = Multimon if name == "__init__" else getattr(multimon, name)
    released, now = RELEASED["methods"][name], describe_parameters(method)
    named = {parameter: default for parameter, default in released.items() if not parameter.startswith("*")}
    signature = inspect.signature(method)

    # Given in order or by name, each argument lands where it did.
    in_order = signature.bind(*named).arguments
    assert in_order == signature.bind(**{parameter: parameter for parameter in named}).arguments
    assert list(in_order) == list(named)
    for parameter, default in named.items():
        assert default == REQUIRED or now[parameter] == default
    assert all(released.get(parameter) == REQUIRED for parameter, default in now.items() if default == REQUIRED)

    if any(parameter.startswith("**") for parameter in released):
        assert any(parameter.startswith("**") for parameter in now)
    if any(parameter.count("*") == 1 for parameter in released):
        signature.bind(*named, "first", "second")


def test_the_attributes(db):
    with Multimon("driving", db, seed=7, llm="none") as opened:
        assert [name for name in RELEASED["attributes"] if not hasattr(opened, name)] == []
        assert (opened.session.name, opened.store.path) == ("driving", db)
        assert (opened.settings.seed, opened.settings.llm) == (7, "none")


def test_the_errors_that_a_program_catches(multimon):
    kinds = errors.InputError, errors.ModelError, errors.StorageError
    assert all(issubclass(kind, errors.MultimonError) for kind in kinds)
    assert [kind.exit_status for kind in kinds] == [2, 3, 3]
    assert issubclass(errors.Cancelled, BaseException) and not issubclass(errors.Cancelled, Exception)
    with pytest.raises(errors.InputError):
        multimon.label("keep", [999])


def test_a_program_s_own_progress_hears_of_a_job_and_can_cancel_it(cli, db, corpus, tmp_path):
    silent = inspect.signature(Multimon).parameters["progress"].default

    class Impatient(type(silent)):
        stages = []

        def update(self, stage, done=0, total=0):
            self.stages.append(stage)
            if len(self.stages) == 1:
                raise errors.Cancelled

    with Multimon(db=db, progress=Impatient()) as opened:
        with pytest.raises(errors.Cancelled):
            opened.job("embed", corpus=[corpus], out=tmp_path / "vectors.npy")
        (job,) = cli("jobs")["jobs"]
        assert job["state"] == "cancelled"
        opened.resume(job["id"])
    assert (tmp_path / "vectors.npy").exists() and len(Impatient.stages) > 1
