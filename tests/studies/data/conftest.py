import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file that, like an upload, has no extension."""

    def save(content):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
