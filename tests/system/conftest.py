import contextlib
import tempfile

import pytest

pytest.register_assert_rewrite("controller")

from controller import Controller, simulated_config  # noqa: E402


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
