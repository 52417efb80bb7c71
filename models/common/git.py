"""The environment in which git uses no configuration, attributes, hooks or filters but ours."""

import os
from collections.abc import Mapping
from pathlib import Path

_ENVIRONMENT = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_CONFIG = {
    "core.excludesFile": os.devnull,
    "core.attributesFile": os.devnull,
    "core.hooksPath": os.devnull,
    "core.ignoreCase": "false",
    "core.precomposeUnicode": "false",
    "fastimport.unpackLimit": "0",
    # These keep git's memory flat, however large the tree.
    "core.bigFileThreshold": "8m",
    "core.packedGitWindowSize": "16m",
    "core.packedGitLimit": "64m",
    "pack.windowMemory": "64m",
    "pack.threads": "1",
}


def git_environment(git_dir: Path, config: Mapping[str, str] | None = None) -> dict[str, str]:
    """`config` travels in the environment, which other users cannot read as they can arguments."""
    options = _CONFIG | dict(config or {})
    environment = _ENVIRONMENT | {"GIT_DIR": str(git_dir), "GIT_CONFIG_COUNT": str(len(options))}
    for index, (key, value) in enumerate(options.items()):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment
