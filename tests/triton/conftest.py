import os

import pytest
from driving import Desk

# For the kernels that tests run in their own process.
os.environ["TRITON_INTERPRET"] = "1"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(scope="module")
def shared_desk(tmp_path_factory):
    """For a module's tests that look at one tuning, since each start of PyTorch takes seconds."""
    return Desk(tmp_path_factory.mktemp("shared"))
