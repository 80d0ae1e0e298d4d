import pytest


@pytest.fixture(scope="module", autouse=True)
def _every_module_has(one_fork_server):
    pass
