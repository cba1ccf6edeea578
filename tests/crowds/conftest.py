import polars as pl
import pytest

import panelwise as pw


@pytest.fixture
def one_question():
    """Aggregate one question, given its columns as lists."""

    def aggregate(method, keywords=None, **columns):
        size = len(next(iter(columns.values())))
        table = pl.DataFrame({"question": "q", "respondent": [f"r{i}" for i in range(size)], **columns})
        return pw.aggregate(table, method=method, **(keywords or {}))

    return aggregate
