import os
import random
from pathlib import Path

import pytest
from hypothesis import settings

from ssd7_ffam_tf.datasets.scenes import write_scenes

NO_DATA = "the real data sets are not in ../shared/data"

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(NO_DATA)
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    write_scenes(folder, 200, seed=0)
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Keras seeds a new layer's weights from `random`. A hook, unlike a fixture, precedes every fixture."""
    random.seed(0)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if a test is skipped for want of a tool")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped", [])
    if session.config.getoption("--no-skips") and any(
        NO_DATA not in str(report.longrepr) for report in skipped
    ):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
