import subprocess
import sys

import pytest

import dev


@pytest.fixture
def installs(tmp_path, monkeypatch):
    """A real environment in a folder of its own. Each call of pip install is recorded instead of made."""
    calls, inside = [], dev.PYTHON.relative_to(dev.VENV)
    monkeypatch.setattr(dev, "VENV", tmp_path / ".venv")
    monkeypatch.setattr(dev, "PYTHON", tmp_path / ".venv" / inside)
    monkeypatch.setattr(dev, "pip_install", lambda *arguments: calls.append(arguments))
    return calls


def test_a_broken_environment_is_made_again(installs, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", "wheels")
    dev.install("run")
    dev.install("run")
    assert [call[0] for call in installs] == ["-r"]
    dev.PYTHON.unlink()
    dev.install("run")
    assert len(installs) == 2 and subprocess.call([dev.PYTHON, "-c", "import pip"]) == 0
    monkeypatch.setattr(sys, "version_info", (3, 99))
    assert not dev.is_sound()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's PyTorch brings CUDA")
@pytest.mark.parametrize(("settings", "cpu"), [("global.cert='a'", True), ("global.index-url='a'", False)])
def test_pytorchs_cpu_build_is_taken_unless_pip_has_sources_of_its_own(installs, monkeypatch, settings, cpu):
    monkeypatch.setattr(dev, "make_environment", dev.VENV.mkdir)
    monkeypatch.setattr(dev, "ask", lambda *arguments: settings)
    dev.install("run")
    assert (dev.CPU_TORCH in installs[0]) == cpu and len(installs) == 1 + cpu
