import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public graphs, which are not ours to ship."""
    if "SDPSTUDY_DATA" not in os.environ:
        pytest.skip("set SDPSTUDY_DATA to the folder of public graphs")
    return Path(os.environ["SDPSTUDY_DATA"])


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """The matrices are small, so further BLAS threads only get in the way."""
    with threadpool_limits(1):
        yield
