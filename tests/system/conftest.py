import contextlib
import os
import signal
import tempfile

import pytest

pytest.register_assert_rewrite("controller")

from controller import Controller, eventually, simulated_config  # noqa: E402

# These are about a first start, or must tell one PostgreSQL server from another.
MAKE_THEIR_OWN_DATABASE = ("test_serve", "test_install", "test_schemas", "test_availability",
                           "test_guests_availability")


@pytest.fixture(scope="session")
def blank_database(tmp_path_factory):
    """A private PostgreSQL as `serve` makes it, without Sunward's tables."""
    with Controller(tmp_path_factory.mktemp("blank"), simulated_config()) as maker:
        maker.kill()
        maker.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        os.kill(maker.postgres_pid(), signal.SIGINT)
        eventually(lambda: not maker.postgres_pid())
    return maker.state / "postgres"


@pytest.fixture(scope="module", autouse=True)
def copied_databases(request, blank_database):
    makes_its_own = request.module.__name__ in MAKE_THEIR_OWN_DATABASE
    Controller.blank_database = None if makes_its_own else blank_database


@pytest.fixture
def start_controller(tmp_path):
    """Starts controllers that are cleaned up after the test, the last one first."""
    with contextlib.ExitStack() as stack:
        def start(config=None, arguments=(), name="controller"):
            config = config or simulated_config()
            return stack.enter_context(Controller(tmp_path / name, config, arguments))

        yield start


@pytest.fixture
def controller(start_controller):
    """A fresh controller on simulated hosts."""
    return start_controller()


@pytest.fixture(scope="module")
def shared_controller(tmp_path_factory):
    """One for a module's tests, which leave no job running and the policy as it was."""
    with Controller(tmp_path_factory.mktemp("shared"), simulated_config()) as controller:
        yield controller


@pytest.fixture
def database_host():
    """A controller whose PostgreSQL others can reach by URL, which takes a short path."""
    with tempfile.TemporaryDirectory() as directory:
        with Controller(directory, simulated_config()) as controller:
            yield controller
