"""Running a labelled suite on another model. What cannot be decided waits for a person."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from multimon_core import gate
from multimon_core.compute.stats import interval_of
from multimon_core.config.paths import file_stamp
from multimon_core.errors import InputError
from multimon_core.images.classes import class_index
from multimon_core.images.comparing import Change, by_topic, spot_of, standing
from multimon_core.images.examining import Examiner
from multimon_core.images.importing import take_in
from multimon_core.images.jobs import ChangedTest, CheckSuiteArgs, SuiteChecked
from multimon_core.images.queries import CASES, ImageSource, ImageTest, add_test
from multimon_core.images.topics import list_topics
from multimon_core.images.tree_file import read_suite
from multimon_core.images.true_labels import BY_TRUE_CLASS, true_label
from multimon_core.jobs.work import Work
from multimon_core.media.outputs import Output, plain_class
from multimon_core.models.vision.own_function import OwnFunction
from multimon_core.store.cases import Label
from multimon_core.store.history import action
from multimon_core.text.strings import digest
from multimon_core.text.words import stems

# Who gave a label that follows from a topic's class.
BY_CLASS = "expected class"


def check_suite(work: Work, args: CheckSuiteArgs) -> SuiteChecked:
    session, rows, examiner = work.session, read_suite(Path(args.table), args.reading), Examiner(work)
    with_verdict = [row for row in rows if row.label in (Label.FAIL, Label.PASS)]
    if not any(row.image and file_stamp(row.image.partition("::")[0]) for row in with_verdict):
        raise InputError(f"{args.table} has no passed or failed image that is on this machine. Export it as a folder.")
    suite = [test for test in take_in(work, rows) if test.label in (Label.FAIL, Label.PASS)]
    # Of several models' outputs for one image, the latest is what the new one is held against.
    suite = list({spot_of(test): test for test in suite}.values())
    present = [test for test in suite if file_stamp(test.image.picture.path)]
    outputs = examiner.stored([test.image.content for test in present])
    outputs |= examiner.predict([test.image for test in present if test.image.content not in outputs])
    answered = [test for test in present if test.image.content in outputs]
    work.record_model("checked model", examiner.model)

    with session.change():
        stored = list(CASES.select(session))
        model = _name_for(work.settings.model, examiner.model.revision, stored, outputs)
        if not session.settings.get("model") and model == work.settings.model:
            examiner.adopt()
        topics = {topic.id: topic for topic in list_topics(session)}
        ids = [
            add_test(
                session, topics[t.finding_id or 0], t.image, outputs[t.image.content], ImageSource.CHECKED, model=model
            )
            for t in answered
        ]
        judge = _Judge(examiner, stored)
        with action(session, "check", shared=True) as change:
            for test in CASES.get(session, ids):
                if not test.label and (verdict := judge.decide(test)):
                    change.label([test.id], *verdict)

    changes = list(map(Change, answered, CASES.get(session, ids)))
    total, warnings = standing(changes), sorted(judge.warnings)
    left_out = len(suite) - len(answered)
    unclear = sum(change.after.label in (Label.UNCLEAR, Label.OFF_TOPIC) for change in changes)
    unjudged = {
        "are undecided (label them, and check again)": total["undecided"],
        "are labelled unclear or off-topic": unclear,
        "are not on this machine or got no answer": left_out,
    }
    outcome = gate.verdict(
        gate.too_little_judged("tests", total["n"], unjudged),
        _failed_control([change.after for change in changes]),
        gate.above_limit("The share that fails", total["rate"], args.max_rate),
    )
    return {
        "model": model,
        "rate": total["rate"],
        **interval_of(total),
        "before": total["before"],
        "undecided": total["undecided"],
        "missing": left_out,
        "unclear": unclear,
        **outcome,
        "topics": by_topic(topics.values(), changes),
        "fixed": [_as_json(change) for change in changes if change.is_fixed],
        "broken": [_as_json(change) for change in changes if change.is_broken],
        "warnings": warnings,
    }


def _failed_control(tests: Sequence[ImageTest]) -> list[str]:
    """A suite holds hard images, on which a sound model often fails. But it does not give them all one answer."""
    classes = {plain_class(test.expected) for test in tests if test.expected}
    answers = {plain_class(test.output.text) for test in tests}
    is_blind = len(classes) > 1 and len(answers) == 1
    return gate.failed_control(1.0, "give images of unlike classes unlike answers") if is_blind else []


def _name_for(model: str, revision: str, stored: Sequence[ImageTest], outputs: Mapping[str, Output]) -> str:
    """A checkpoint that was overwritten keeps its name, but its outputs must not be mixed with the old ones."""
    earlier = (test for test in stored if test.model == model and test.image.content in outputs)
    if all(test.output.text == outputs[test.image.content].text for test in earlier):
        return model
    return f"{model} @{digest(revision)[:6]}"


def _as_json(change: Change) -> ChangedTest:
    return {**change.after.as_json(), "output_before": change.before.output.text if change.before else None}


class _Judge:
    def __init__(self, examiner: Examiner, stored: Sequence[ImageTest]) -> None:
        self._classes, self._is_function = examiner.classes, isinstance(examiner.model, OwnFunction)
        self._judged = {(spot_of(test), plain_class(test.output.text)): test for test in stored if test.label}
        # By topic, the outputs that a person has passed for some image.
        self._accepted: defaultdict[int | None, set[str]] = defaultdict(set)
        for test in stored:
            if test.label == Label.PASS:
                self._accepted[test.finding_id].add(plain_class(test.output.text))
        self.warnings: set[str] = set()

    def decide(self, test: ImageTest) -> tuple[str, str] | None:
        """A label, and who gave it."""
        output, said = test.output, plain_class(test.output.text)
        same = self._judged.get((spot_of(test), said))
        # A detector's text does not say where its boxes lie.
        if same and same.label and not output.boxes:
            return same.label, same.labelled_by or BY_CLASS
        if not test.expected:
            return self._by_true_class(test)
        if output.names(test.expected) and not output.boxes:
            return Label.PASS, BY_CLASS
        if said not in self._accepted[test.finding_id] and self._is_another_class(output, test.expected):
            return Label.FAIL, BY_CLASS
        return None

    def _by_true_class(self, test: ImageTest) -> tuple[str, str] | None:
        try:
            label = true_label(test, self._classes) if self._classes else None
        except InputError as error:
            self.warnings.add(str(error))
            return None
        return (label, BY_TRUE_CLASS) if label else None

    def _is_another_class(self, output: Output, expected: str) -> bool:
        """A sentence can be right in many ways, so only a class's name is held against the expected one."""
        if self._classes:
            try:
                return class_index(expected, self._classes["names"]) != output.class_index
            except InputError as error:
                self.warnings.add(str(error))
                return False
        is_other = not expected.isdecimal() and not set(stems(expected)) <= set(stems(output.text))
        return self._is_function and output.is_a_name and is_other
