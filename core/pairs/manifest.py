"""What the manifest of a set of pairs says, beside what every manifest does."""

CAVEAT = (
    "A collision in an encoder is not yet a demonstrated downstream failure. These pairs show that the encoder places "
    "two meanings close together; whether a model built on it confuses them has to be tested on that model."
)
_SETTINGS = ("encoder", "verifier", "reference", "min_similarity", "min_different")


def exported_settings(exported: Path) -> dict[str, Any]:
    """The verifier, thresholds and encoder that an exported set was made with, if its manifest lies beside it."""
    path = manifest_path(exported)
    if not path.is_file():
        return {}
    try:
        settings = json.loads(path.read_bytes())["settings"]
        return {
            name: settings[name]
            for name in ("encoder", "verifier", "min_similarity", "min_different")
            if name in settings
        }
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} is not a manifest. Restore it, or remove it and name --encoder.") from None


def describe_session(session: Session) -> dict[str, Any]:
    settings = asdict(Settings(**session.settings))
    findings = list_findings(session, TOOL)
    calibration = session.get("calibration")
    return provenance(session) | {
        "settings": {name: settings[name] for name in _SETTINGS},
        "corpora": session.recorded("corpus"),
        "steering": session.recorded("steering"),
        "calibration": calibration and {"source": calibration["source"], "digest": calibration["digest"]},
        "categories": [finding.as_json() for finding in findings if finding.kind != CONTROL],
        "control": next((finding.tally.rate for finding in findings if finding.kind == CONTROL), None),
        "caveat": CAVEAT,
    }
