"""The formats that only pairs are written in."""

FIELDS = (*JSON_FIELDS, "category_description")


def write_parquet(path: Path, rows: Rows) -> None:
    import pyarrow
    import pyarrow.parquet

    types = {
        **dict.fromkeys(("id", "category_id"), pyarrow.int64()),
        **dict.fromkeys(("similarity", "different", "percentile", "on_domain"), pyarrow.float64()),
        **dict.fromkeys(("is_failure", "matters"), pyarrow.bool_()),
        "flags": pyarrow.list_(pyarrow.string()),
    }
    schema = pyarrow.schema([(field, types.get(field, pyarrow.string())) for field in FIELDS])
    remaining = iter(rows)
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while batch := list(itertools.islice(remaining, 10_000)):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))


def write_hard_negatives(path: Path, rows: Rows) -> None:
    """SugarCrepe's layout, with our fields beside its own. There is no image yet, so `filename` is empty."""
    with path.open("w", encoding="utf-8") as stream:
        stream.write("{")
        for number, row in enumerate(rows):
            record = {"filename": "", "caption": row["text_a"], "negative_caption": row["text_b"], **row}
            stream.write(f'{"," if number else ""}\n"{number}": {json.dumps(record)}')
        stream.write("\n}\n")


def write_prompts(path: Path, rows: Rows) -> None:
    """One prompt a line. Lines 1 and 2 are the first pair, and so on."""
    with path.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{inert(row['text_a'])}\n{inert(row['text_b'])}\n" for row in rows)


