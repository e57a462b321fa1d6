"""What the manifest of a set of pairs says, beside what every manifest does."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from multimon_core.errors import InputError
from multimon_core.export.manifest import manifest_path, provenance, table_of
from multimon_core.jobs.language import session_language
from multimon_core.pairs.categories import categories_json, control_json
from multimon_core.pairs.results import CALIBRATION
from multimon_core.pairs.scraping.base_rate import BASE_RATE
from multimon_core.settings import Settings
from multimon_core.store.sessions import Session

CAVEAT = (
    "A collision in an encoder is not yet a demonstrated downstream failure. These pairs show that the encoder places "
    "two meanings close together; whether a model built on it confuses them has to be tested on that model."
)
_SETTINGS = ("encoder", "verifier", "reference", "min_similarity", "min_different")
_HELD_TO = ("encoder", "verifier", "language", "min_similarity", "min_different")


def exported_settings(exported: Path) -> dict[str, Any]:
    """The models, thresholds and language that an exported set was made with, if its manifest lies beside it."""
    path = manifest_path(table_of(exported))
    if not path.is_file():
        return {}
    try:
        manifest = json.loads(path.read_bytes())
        settings = {**manifest["settings"], "language": manifest.get("language")}
        return {name: settings[name] for name in _HELD_TO if settings.get(name) is not None}
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is not a manifest. Restore it, or remove it and name --encoder.") from None


def describe_session(session: Session) -> dict[str, Any]:
    language = session_language(session)
    settings = asdict(Settings(**session.settings).suited_to(language))
    calibration = session.get(CALIBRATION)
    return {
        **provenance(session),
        "settings": {name: settings[name] for name in _SETTINGS},
        "language": language,
        "corpora": session.recorded("corpus"),
        "base_rate": session.get(BASE_RATE),
        "steering": session.recorded("steering"),
        "calibration": calibration and {"source": calibration["source"], "digest": calibration["digest"]},
        "categories": categories_json(session),
        "control": control_json(session),
        "caveat": CAVEAT,
    }
