"""Every call to a language model, stored before its reply is parsed."""

import json
import time
from typing import Any

from multimon_core.store.sessions import Session
from multimon_core.text.chat import Reply, Request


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


def get_call(session: Session, call_id: int) -> dict[str, Any]:
    row = session.store.rows(
        "SELECT id, job_id, model, purpose, messages, reply, prompt_tokens, reply_tokens, cut_off, "
        "created_at FROM calls WHERE id = ?",
        [call_id],
    )[0]
    return {**row, "messages": json.loads(row["messages"]), "cut_off": bool(row["cut_off"])}
