"""A session's pool of images."""

def set_pool(session: Session, facts: dict[str, Any], rows: Iterable[tuple[int, int, str | None, int | None]]) -> None:
    """Each row is a position, an image's id, and its label and class index."""
    with session.change():
        session.store.execute("DELETE FROM pool WHERE session_id = ?", [session.id])
        session.store.execute_many("INSERT INTO pool VALUES (?, ?, ?, ?, ?)", ((session.id, *row) for row in rows))
        session.set("pool", facts)
        session.record("pool", **facts)


def pool_facts(session: Session) -> dict[str, Any]:
    if not (facts := session.get("pool")):
        raise InputError(
            f"The session {session.name} has no images. Run `multimon images index POOL`, or Ctrl+N in the Images tab."
        )
    return facts


def pool_rows(session: Session) -> sqlite3.Cursor:
    return session.store.execute(
        """SELECT position, image_id, content, label, class_index FROM pool JOIN images ON id = image_id
           WHERE session_id = ? ORDER BY position""",
        [session.id],
    )


