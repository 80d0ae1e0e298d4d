import pytest

from tests.support.live_kernel import live_kernel


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory):
    with live_kernel(tmp_path_factory.mktemp("kernel")) as started:
        yield started


@pytest.fixture
def kernel(shared_kernel, tmp_path):
    shared_kernel.start_afresh(tmp_path)
    return shared_kernel
