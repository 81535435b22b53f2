import pytest
from browser_user import browsing
from service_user import serving


@pytest.fixture(scope="module")
def shared_service(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINKWORK_HOME", str(tmp_path_factory.mktemp("home")))
        with serving("dominoes") as service:
            yield service


@pytest.fixture
def service(shared_service):
    """The arm and its dominoes, stopped at the start."""
    shared_service.call("POST", "stop")
    shared_service.call("POST", "reset")
    return shared_service


@pytest.fixture(scope="package")
def browser():
    with browsing() as browser:
        yield browser
