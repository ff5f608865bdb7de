import pytest


@pytest.fixture
def model(textcat, study):
    """The path of an MBR model that knows grain, oil and money."""
    textcat("train", study("[{k: 6, neighbours: 5}]"), "--out", "m", "--jobs", 1)
    return "m"
