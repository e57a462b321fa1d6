"""What a job's function works with: its session, settings, models and checkpoint."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from multimon_core.errors import InputError
from multimon_core.jobs.inputs import CONTENTS
from multimon_core.jobs.language import JobLanguage
from multimon_core.jobs.order import ENDLESS
from multimon_core.jobs.replies import ReplyCache
from multimon_core.models.interfaces import Model
from multimon_core.models.model_cache import ModelCache, Models
from multimon_core.progress import Background, Progress
from multimon_core.settings import Settings, resolve
from multimon_core.store import jobs
from multimon_core.store.sessions import Session
from multimon_core.text.chat import Reply
from multimon_core.text.templates import Template, load_template


@dataclass(frozen=True)
class Work:
    session: Session
    settings: Settings
    model_cache: ModelCache
    progress: Progress
    job_id: int
    # By key, the last reply to each request that the job has given up on. A copy with other settings shares it.
    unanswered: dict[str, Reply] = field(default_factory=dict)
    # What is kept only until the job ends, and no other job can displace. Copies share it too.
    job_cache: ModelCache = field(default_factory=ModelCache)

    @cached_property
    def models(self) -> Models:
        """Opens the models that the settings name."""
        return Models(
            self.settings,
            self.model_cache,
            self.record_model,
            self.progress.note,
            self.job_cache,
            self._settle,
            self.hold_to,
            self.language.suit,
            self.background,
        )

    @property
    def language(self) -> JobLanguage:
        """Copies share it."""
        return self.job_cache.kept("language", self.job_id, lambda: JobLanguage(self.session, self.settings.language))

    @cached_property
    def replies(self) -> ReplyCache:
        """Asks the language model, unless the session has its reply already."""
        return ReplyCache(self.session, self.job_id, self.settings, self.models, self.progress, self.unanswered)

    @property
    def background(self) -> Progress:
        """For small steps that should leave the progress bar alone."""
        return Background(self.progress)

    def template(self, name: str) -> Template:
        return load_template(name, self.settings.prompts)

    def record_model(self, role: str, model: Model) -> None:
        """List the model in the session's manifest, with whatever more it has to say of itself."""
        more = getattr(model, "manifest", {})
        self.session.record("model", role=role, name=model.name, revision=model.revision, **more)

    def remember(self, *names: str) -> bool:
        """Keep these settings in the session. Returns whether any changed."""
        if "encoder" in names and self.settings.encoder_url:
            # It says where the key of a served encoder may go.
            names = (*names, "encoder_url")
        return self.session.remember({name: getattr(self.models.suited, name) for name in names})

    def remember_language_model(self) -> None:
        """Keep a language model that was named for this job. Call this once the job has gone well."""
        usual = resolve(session=self.session.settings)
        if (usual.llm, usual.llm_url) != (self.settings.llm, self.settings.llm_url):
            self.remember("llm", "llm_url")

    def controls(self) -> dict[str, Any]:
        """What the analyst has changed since the job started."""
        job = jobs.get_job(self.session.store, self.job_id)
        return job.controls if job else {}

    def checkpoint(self, name: str) -> Any:
        """What `save_checkpoint` stored under this name before the job was stopped, or None."""
        job = jobs.get_job(self.session.store, self.job_id)
        return job.checkpoint.get(name) if job else None

    def save_checkpoint(self, name: str, value: Any) -> None:
        """Call this in the transaction that stores the step's results. Crashes are counted afresh from here."""
        self._add_to_checkpoint(name, value, attempts=1)

    def hold_to(self, contents: Mapping[str, str]) -> None:
        """By name, what some inputs hold now. The job fails rather than mix that with what they held before."""
        earlier = self.checkpoint(CONTENTS) or {}
        if changed := [name for name in contents if earlier.get(name, contents[name]) != contents[name]]:
            raise InputError(
                f"{changed[0]} has changed since job {self.job_id} began, and old and new results must not mix.\n"
                "Run the command again, or put the old contents back and resume."
            )
        if contents.keys() - earlier.keys():
            self._add_to_checkpoint(CONTENTS, earlier | dict(contents))

    def declare_endless(self) -> None:
        """The job runs until it is cancelled, so its session's later jobs must not wait for it."""
        self._settle(ENDLESS, True)

    def _add_to_checkpoint(self, name: str, value: Any, **columns: Any) -> None:
        with self.session.store.write():
            if job := jobs.get_job(self.session.store, self.job_id):
                jobs.update_job(self.session.store, self.job_id, checkpoint=job.checkpoint | {name: value}, **columns)

    def _settle(self, name: str, choice: Any) -> Any:
        """The job's first choice under this name, which holds after it is resumed too."""
        if earlier := self.checkpoint(name):
            return earlier
        self.save_checkpoint(name, choice)
        return choice
