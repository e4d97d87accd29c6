import importlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
importlib.import_module("quorumnav")  # registers the environments, now that NumPy may be loaded

DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_collection_modifyitems(items):
    """The longest test goes first, so that no worker is left waiting for it at the end."""
    items.sort(key=lambda item: not item.name.startswith("test_the_wheel"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has a user folder of its own."""
    monkeypatch.setenv("QUORUMNAV_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def no_plugins():
    """What one test plugs in, the next does not see."""
    from core.plugins import LOADED
    from ensemble.catalogue import PLUGIN_DRIVERS
    from ensemble.rules import RULES, STOCK_RULES

    yield
    LOADED.clear()
    PLUGIN_DRIVERS.clear()
    for name in set(RULES) - set(STOCK_RULES):
        del RULES[name]


@pytest.fixture
def no_processes(monkeypatch):
    """Workers are one thread of this process, which spares each the import of PyTorch."""
    monkeypatch.setattr("experiments.workers.ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))


@pytest.fixture
def small_suites(monkeypatch):
    """Every suite has a dozen maps, in place of hundreds."""
    from simulator.worlds.generators import suites

    suites.suite_layouts.cache_clear()
    for suite in suites.SUITE_SIZES:
        monkeypatch.setitem(suites.SUITE_SIZES, suite, 12)
    yield
    suites.suite_layouts.cache_clear()


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("the real maps are not beside this checkout")
    return DATA


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process. Returns its status, standard output and standard error."""
    from cli.app import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["quorumnav", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def user():
    from tests.support.user import User

    with User(walkers=0) as person:
        person.click("Skip the tour")
        person.press("0")
        yield person
    assert not person.app.shell.faults
