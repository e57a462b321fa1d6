"""Every call to a language model, stored before its reply is parsed."""

import json
import time
import uuid
from typing import TypedDict, cast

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


def stored_reply(session: Session, key: str, model: str) -> Reply | None:
    sql = "SELECT * FROM calls WHERE session_id = ? AND key = ? AND model = ?"
    for row in session.store.rows(sql, [session.id, key, model]):
        return Reply(row["reply"], row["prompt_tokens"], row["reply_tokens"], bool(row["cut_off"]))
    return None


def save_call(
    session: Session, job_id: int, key: str | None, model: str, purpose: str, request: Request, reply: Reply
) -> None:
    """A call without a key is listed and charged, but never found again. So is one whose key a later call takes.

    A call whose tokens the server did not count is charged the most that it could have cost.
    """
    counted = isinstance(reply.prompt_tokens, int) and isinstance(reply.reply_tokens, int)
    with session.store.write():
        sql = "UPDATE calls SET key = ? WHERE session_id = ? AND key = ?"
        session.store.execute(sql, [uuid.uuid4().hex, session.id, key])
        session.store.insert(
            "calls", session_id=session.id, job_id=job_id, key=key or uuid.uuid4().hex, model=model, purpose=purpose,
            messages=json.dumps(request.messages), reply=reply.text, cut_off=reply.cut_off, created_at=time.time(),
            prompt_tokens=reply.prompt_tokens if counted else None,
            reply_tokens=reply.reply_tokens if counted else None,
            cost=(reply.prompt_tokens or 0) + (reply.reply_tokens or 0) if counted else request.most_tokens,
        )  # fmt: skip


def tokens_spent(session: Session, job_id: int) -> int:
    return session.store.value("SELECT coalesce(sum(cost), 0) FROM calls WHERE job_id = ?", [job_id])


def call_ids(session: Session) -> list[int]:
    """Newest first."""
    rows = session.store.rows("SELECT id FROM calls WHERE session_id = ? ORDER BY id DESC", [session.id])
    return [row["id"] for row in rows]


def get_call(session: Session, call_id: int) -> Call:
    (row,) = session.store.rows(f"SELECT {', '.join(Call.__annotations__)} FROM calls WHERE id = ?", [call_id])
    return cast(Call, {**row, "messages": json.loads(row["messages"]), "cut_off": bool(row["cut_off"])})
