"""Keeps every test away from API keys, and from the user's home, git config and settings."""

import gc
import json
import os
import re
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXTRA = {"benchmarks", "cluster", "comparison", "health", "library", "python", "test_admission.py", "test_money.py"}

# As the command line does. The tests hold far more objects than a run.
gc.set_threshold(50_000)
pytest.register_assert_rewrite("tests.engine.harness")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if EXTRA & {item.path.parent.name, item.path.name}:
            item.add_marker(pytest.mark.extra)


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    real_home = Path.home()
    home = tmp_path_factory.mktemp("home")
    # Toolchains are named by their content and slow to build, so all sessions share them. Workspaces are not shared.
    toolchains = Path(tempfile.gettempdir()) / f"stepstone-tests-{os.getuid()}"
    toolchains.mkdir(mode=0o700, exist_ok=True)
    assert toolchains.stat().st_uid == os.getuid(), f"{toolchains} belongs to another user"
    (home / "cache").mkdir()
    (home / "cache/toolchains").symlink_to(toolchains)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test User\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
    )
    # npm keeps its registry and its downloads, and version managers keep finding the programs that they installed.
    lent = {
        "npm_config_userconfig": ".npmrc",
        "npm_config_cache": ".npm",
        "ASDF_DATA_DIR": ".asdf",
        "VOLTA_HOME": ".volta",
        "PYENV_ROOT": ".pyenv",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if re.fullmatch(r"(ANTHROPIC|OPENAI|GIT|XDG|STEPSTONE)_.*|FORCE_COLOR", name):
                patch.delenv(name)
        for name, path in lent.items():
            if name not in os.environ and name.upper() not in os.environ:
                patch.setenv(name, str(real_home / path))
        patch.setenv("HOME", str(home))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("STEPSTONE_CACHE", str(home / "cache"))
        patch.setenv("NODE_OPTIONS", f"--require {json.dumps(str(ROOT / 'tests/bytecode.cjs'))}", prepend=" ")
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield
