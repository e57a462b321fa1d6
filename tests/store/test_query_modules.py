"""SQL stands in the store and in the query modules, and their callers pass no fragment of it."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
QUERY_MODULE = re.compile(r"core/(store/\w+|[\w/]+/(\w+_)?queries|models/vector_file)\.py")
SQL = re.compile(
    r"\b(SELECT|INSERT|UPDATE|DELETE FROM|CREATE (TABLE|INDEX)|PRAGMA|WHERE|JOIN|(ORDER|GROUP) BY|DESC)\b"
    r"|IS (NOT )?NULL|\w (=|!=|<|>|IS|IN) \(?\?|\b(coalesce|json_extract|json_each|instr)\("
)
# What runs SQL, and what a query module declares its fragments with.
RUNS_SQL = re.compile(r"(^|[._])store\.(execute|execute_many|rows|value|insert)$|CASES\.insert$")
TAKES_FRAGMENTS = ("CaseTable", "Filters", "FilterChoice", "Scope")


def is_sql(node):
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and bool(SQL.search(node.value))
    if not isinstance(node, ast.Call):
        return False
    called = ast.unparse(node.func)
    if called.lower().endswith("cases.select"):
        return len(node.args) > 1 or any(keyword.arg in ("where", "order") for keyword in node.keywords)
    return called in TAKES_FRAGMENTS or bool(RUNS_SQL.search(called))


def lines_with_sql(source):
    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if is_sql(node)})


def test_sql_stands_nowhere_else():
    files = [file.relative_to(ROOT) for top in ("core", "multimon_tui") for file in (ROOT / top).rglob("*.py")]
    others = [file for file in files if not QUERY_MODULE.fullmatch(file.as_posix())]
    assert others
    assert [f"{file}:{line}" for file in others for line in lines_with_sql((ROOT / file).read_bytes())] == []


@pytest.mark.parametrize(
    "source",
    [
        'sql = f"SELECT {column} FROM cases"',
        'listed(session, "label = ?")',
        "CASES.select(session, condition)",
        'tool.cases.select(session, order="priority")',
        'work.session.store.insert("batches", tried=1)',
        "Scope(condition)",
    ],
)
def test_each_way_to_write_it_is_seen(source):
    assert lines_with_sql(source) == [1]
