"""Every call to a language model, stored before its reply is parsed."""

import json
import time
from typing import TypedDict

from multimon_core.store.sessions import Session
from multimon_core.text.chat import Reply, Request


class Call(TypedDict):
    id: int
    job_id: int | None
    model: str
    purpose: str
    messages: list[dict[str, str]]
    reply: str
    prompt_tokens: int | None
    reply_tokens: int | None
    cut_off: bool
    created_at: float


def stored_reply(session: Session, key: str) -> Reply | None:
    rows = session.store.rows("SELECT * FROM calls WHERE session_id = ? AND key = ?", [session.id, key])
    return next((Reply(r["reply"], r["prompt_tokens"], r["reply_tokens"], bool(r["cut_off"])) for r in rows), None)


def save_call(
    session: Session, job_id: int, key: str, model: str, purpose: str, request: Request, reply: Reply
) -> None:
    counted = isinstance(reply.prompt_tokens, int) and isinstance(reply.reply_tokens, int)
    with session.store.write():
        if stored_reply(session, key) is None:
            session.store.insert(
                "calls", session_id=session.id, job_id=job_id, key=key, model=model, purpose=purpose,
                messages=json.dumps(request.messages), reply=reply.text, cut_off=reply.cut_off, created_at=time.time(),
                prompt_tokens=reply.prompt_tokens if counted else None,
                reply_tokens=reply.reply_tokens if counted else None,
                cost=(reply.prompt_tokens or 0) + (reply.reply_tokens or 0) if counted else request.most_tokens,
            )  # fmt: skip


def tokens_spent(session: Session, job_id: int) -> int:
    return session.store.value("SELECT coalesce(sum(cost), 0) FROM calls WHERE job_id = ?", [job_id])


def call_ids(session: Session) -> list[int]:
    """Newest first."""
    return [
        row[0] for row in session.store.rows("SELECT id FROM calls WHERE session_id = ? ORDER BY id DESC", [session.id])
    ]


def get_call(session: Session, call_id: int) -> Call:
    (row,) = session.store.rows("SELECT * FROM calls WHERE id = ?", [call_id])
    return Call(
        id=row["id"],
        job_id=row["job_id"],
        model=row["model"],
        purpose=row["purpose"],
        messages=json.loads(row["messages"]),
        reply=row["reply"],
        prompt_tokens=row["prompt_tokens"],
        reply_tokens=row["reply_tokens"],
        cut_off=bool(row["cut_off"]),
        created_at=row["created_at"],
    )
