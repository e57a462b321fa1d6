"""What a job's function works with: its session, settings, models and checkpoint."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from multimon_core.errors import InputError
from multimon_core.models.shelf import Shelf
from multimon_core.pairs.queries import has_pairs, reapply_thresholds
from multimon_core.progress import Background, Progress
from multimon_core.settings import Settings, resolve
from multimon_core.store import calls, jobs
from multimon_core.store.sessions import Session
from multimon_core.text.chat import Reply, Request
from multimon_core.text.strings import digest
from multimon_core.text.templates import Template, load_template

if TYPE_CHECKING:
    from multimon_core.models.encoders.base import TextEncoder
    from multimon_core.models.fluency import FluencyModel
    from multimon_core.models.language.base import LanguageModel
    from multimon_core.models.verifier import Verifier

_SCORING = ("encoder", "verifier", "reference", "min_similarity", "min_different")


class OverBudget(Exception):
    """Not every request fits in the job's budget of tokens."""


@dataclass
class Work:
    session: Session
    settings: Settings
    shelf: Shelf
    progress: Progress
    job_id: int
    # For all the job's calls together. 0 is no limit.
    max_tokens: int = 0

    @property
    def background(self) -> Progress:
        return Background(self.progress)

    def encoder(self) -> "TextEncoder":
        return self.shelf.encoder("encoder", self.settings.encoder, self.settings)

    def reference(self) -> "TextEncoder":
        """The sentence encoder that judges topic, groups edits, and is the published rule's second opinion."""
        model = self.shelf.encoder("reference", self.settings.reference, self.settings)
        self.record_model("reference", model)
        return model

    def verifier(self) -> "Verifier":
        return self.shelf.verifier(self.settings)

    def fluency(self) -> "FluencyModel":
        model = self.shelf.fluency(self.settings)
        self.record_model("fluency", model)
        return model

    def language_model(self) -> "LanguageModel":
        return self.shelf.language_model(self.settings)

    def template(self, name: str) -> Template:
        return load_template(name, self.settings.prompts)

    def check_models(self) -> None:
        """Open the scoring models, and refuse to mix their scores with other models' in one session."""
        self.encoder()
        self.verifier()
        remembered = self.session.get("settings", {})
        for role in ("encoder", "verifier"):
            if has_pairs(self.session) and remembered.get(role, getattr(self.settings, role)) != getattr(
                self.settings, role
            ):
                raise InputError(
                    f"The session {self.session.name} holds pairs scored by the {role} {remembered[role]}.\n"
                    f"Use another --session for {getattr(self.settings, role)}, or `multimon compare`."
                )

    def adopt_models(self) -> None:
        """Make the scoring models and thresholds the session's own. Call this before storing scores."""
        self.check_models()
        encoder, verifier = self.encoder(), self.verifier()
        earlier = {model["revision"] for model in self.session.recorded("model") if model["name"] == encoder.name}
        if earlier and encoder.revision not in earlier:
            self.progress.note(f"{encoder.name} has changed since this session's earlier pairs were scored.")
        with self.session.store.write():
            self.record_model("encoder", encoder)
            self.record_model("verifier", verifier)
            if self.session.get("device") != str(encoder.device):
                self.session.set("device", str(encoder.device))
            if self.remember(*_SCORING):
                reapply_thresholds(self.session, self.settings.min_similarity, self.settings.min_different)

    def adopt_language_model(self) -> None:
        """Remember a language model that was named for this job, once the job has gone well."""
        usual = resolve(session=self.session.get("settings"))
        if (usual.llm, usual.llm_url) != (self.settings.llm, self.settings.llm_url):
            self.remember("llm", "llm_url")

    def remember(self, *names: str) -> bool:
        """Keep these settings in the session. Returns whether any changed."""
        with self.session.store.write():
            before = self.session.get("settings", {})
            after = before | {name: getattr(self.settings, name) for name in names}
            if after != before:
                self.session.set("settings", after)
        return after != before

    def ask(self, template: Template, requests: Sequence[Request], stage: str = "") -> list[Reply]:
        """The language model's replies. Each is stored on arrival, and a stored one is never asked for again."""
        keys = list(map(self._call_key, requests))
        replies = {key: reply for key in keys if (reply := calls.stored_reply(self.session, key))}
        missing = {key: request for key, request in zip(keys, requests, strict=True) if key not in replies}
        while missing:
            order = list(missing)[: self.affordable(list(missing.values()))]
            if not order:
                raise OverBudget
            model = self.language_model()
            if stage:
                self.progress.update(stage, len(replies), len(keys))
            for position, reply in model.complete([missing[key] for key in order], self.progress):
                key, purpose = order[position], template.path.stem
                with self.session.store.write():
                    calls.save_call(self.session, self.job_id, key, model.name, purpose, missing.pop(key), reply)
                    self.record_model("language model", model)
                    self.session.record("prompt", name=purpose, sha256=template.sha256)
                replies[key] = reply
                if stage:
                    self.progress.update(stage, len(replies), len(keys))
        return [replies[key] for key in keys]

    def affordable(self, requests: Sequence[Request]) -> int:
        """How many of the requests fit in the budget even if each costs its most. A stored reply is free."""
        if not self.max_tokens:
            return len(requests)
        left = self.max_tokens - calls.tokens_spent(self.session, self.job_id)
        for count, request in enumerate(requests):
            if calls.stored_reply(self.session, self._call_key(request)) is None:
                left -= request.most_tokens
                if left < 0:
                    return count
        return len(requests)

    def _call_key(self, request: Request) -> str:
        return digest(self.settings.llm, self.settings.llm_url, asdict(request))

    def controls(self) -> dict[str, Any]:
        """What the analyst has changed since the job started."""
        job = jobs.get_job(self.session.store, self.job_id)
        return job.controls if job else {}

    def checkpoint(self, name: str) -> Any:
        job = jobs.get_job(self.session.store, self.job_id)
        return job.checkpoint.get(name) if job else None

    def save_checkpoint(self, name: str, value: Any) -> None:
        """Call this in the transaction that stores the step's results. Crashes are counted afresh from here."""
        with self.session.store.write():
            job = jobs.get_job(self.session.store, self.job_id)
            if job:
                jobs.update_job(self.session.store, self.job_id, checkpoint=job.checkpoint | {name: value}, attempts=1)

    def record_model(self, role: str, model: Any) -> None:
        self.session.record("model", role=role, name=model.name, revision=model.revision)
