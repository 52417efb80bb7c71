"""What the command line tells somebody who does not know it yet."""

import inspect
import os
import shlex
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from app.cli.main import COMMANDS, load_command
from app.cli.serving import shell_settings
from app.cli.terminal import print_refusal
from models.common.refusals import ApiRefusal, invalid


@pytest.mark.parametrize("group", ["", "account", "gallery", "snapshot", "publish", "retry"])
def test_help_cuts_no_summary_short_and_doubles_no_dots(command, group):
    text = command(*group.split(), "--help").out
    usage, summaries = text.splitlines()[0], text.partition("Commands:")[2]

    assert "..." not in summaries
    assert usage.count("...") <= 1


def test_version_is_the_installed_one(command):
    assert command("--version").out == f"tcab {version('test-cabinet')}\n"


def test_every_command_that_ends_takes_json():
    without = {
        name
        for name in COMMANDS
        if "as_json" not in inspect.signature(load_command(name)).parameters
    }

    assert without == {"demo", "serve", "worker"}


@pytest.mark.parametrize(
    "words",
    ["account list", "account token a", "account link a", "account close a", "snapshot rebuild"],
)
def test_command_without_the_servers_settings_makes_no_second_cabinet(command, words):
    data = Path(os.environ["TCAB_DATA_DIR"])

    ran = command(*words.split(), status=1)

    assert f"There is no cabinet at {data}" in ran.err
    assert not data.exists()


def test_first_account_tells_of_the_cabinet_that_it_made(command):
    first, second = (command("account", "create", name, "--role", "driver") for name in "ab")

    assert f"Made a new cabinet at {os.environ['TCAB_DATA_DIR']}" in first.err
    assert (len(first.out.split()), second.err) == (1, "")


def test_piped_token_that_found_no_backend_can_be_replaced(command):
    assert "`tcab account token NAME`" in command("login", input="tcab_0\n", status=1).err


def test_token_of_another_cabinet_is_explained(tcab):
    assert "settings of `tcab serve`" in tcab("login", input="tcab_0\n", status=1).err


def test_each_fault_of_a_refusal_is_told_once_on_its_own_line(tcab, factory, working_dir):
    factory.report("run-1")
    (working_dir / "writeup.md").write_text(tcab("review", "run-1", "--template").out)

    first, *faults = tcab("review", "run-1", status=1).err.splitlines()

    assert first == "INVALID_INPUT: The writeup is not valid:"
    assert len(faults) > 2
    assert all(line.startswith("  - writeup.md:") for line in faults)


def test_what_is_not_found_comes_with_the_way_to_find_it(tcab, factory):
    factory.report("run-1")

    assert "`tcab runs`" in tcab("review", "runs/run-1", status=1).err
    assert "--template" in tcab("review", "run-1", status=1).err
    assert "  - rally\n" in tcab("leaderboard", "raly", status=1).err
    assert "  - rally v1.0.0 duel\n" in tcab("leaderboard", "rally", "--version", "1", status=1).err


def test_demo_puts_its_own_tcab_on_the_path_only_if_it_is_missing(tmp_path, monkeypatch):
    program = tmp_path / "my venv/tcab"
    program.parent.mkdir()
    program.touch(mode=0o700)
    monkeypatch.setattr(sys, "argv", [str(program), "demo"])
    monkeypatch.setenv("PATH", str(tmp_path))

    settings = dict(word.split("=") for word in shlex.split(shell_settings("url", "token")))

    assert shutil.which("tcab", path=settings["PATH"]) == str(program)
    monkeypatch.setenv("PATH", str(program.parent))
    assert shell_settings("url", "token") == "TCAB_BACKEND_URL=url TCAB_TOKEN=token"


def test_refusal_from_the_api_lists_each_fault_once(capsys):
    sent = invalid("The run record is not valid", ["id: is missing", "links: is missing"])

    print_refusal(ApiRefusal(sent.message, sent.extensions))

    assert capsys.readouterr().err.splitlines() == [
        "INVALID_INPUT: The run record is not valid:",
        "  - id: is missing",
        "  - links: is missing",
    ]
