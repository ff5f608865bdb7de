import pytest


@pytest.fixture
def write(tmp_path):
    """Write a file below the test's folder, byte for byte, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
