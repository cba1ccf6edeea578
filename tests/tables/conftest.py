from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def samples():
    """Invented files in the shapes of real exports, each with its expected table."""
    return Path(__file__).parent / "samples"


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and give its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save
