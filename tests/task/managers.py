"""Package managers from the registry, installed once for all tests."""

import os
from pathlib import Path

import pytest

from oracles import node
from tests.task.bench import shell

RELEASES = {
    "npm12": ("npm@12.2.3", "node@24.16.0"),
    "node24": ("node@24.16.0",),
    "pnpm10": ("pnpm@10.34.10",),
    "pnpm12": ("pnpm@12.31.0",),
    "yarn1": ("yarn@1.22.22",),
    "yarn4": ("@yarnpkg/cli-dist@4.18.1",),
    "bun": ("bun@1.5.0",),
}


def use(tool: str, monkeypatch: pytest.MonkeyPatch) -> None:
    """Puts one of `RELEASES` first on the PATH. "npm" is the one that is there already."""
    if tool == "npm":
        return

    def install(folder: Path) -> None:
        shell(f"npm install --prefix . --no-audit --no-fund {' '.join(RELEASES[tool])}", folder)

    name = "-".join(RELEASES[tool]).replace("/", "-")
    folder = node._make_once(node.cache_folder() / "toolchains" / f"tool-{name}", install)
    if tool.startswith("yarn"):
        # Yarn has a registry of its own by default.
        registry = shell("npm config get registry --silent", folder).strip()
        monkeypatch.setenv("YARN_REGISTRY" if tool == "yarn1" else "YARN_NPM_REGISTRY_SERVER", registry)
    if tool == "yarn4":
        monkeypatch.setenv("YARN_ENABLE_TELEMETRY", "false")
        monkeypatch.setenv("YARN_ENABLE_IMMUTABLE_INSTALLS", "false")
    monkeypatch.setenv("PATH", str(folder / "node_modules/.bin"), prepend=os.pathsep)
