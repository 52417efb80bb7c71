import re

from models.config.settings import list_variables
from tests.support.deploy_files import PROJECT


def test_the_settings_page_lists_every_variable_and_no_other():
    page = (PROJECT / "docs/settings.md").read_text(encoding="utf-8")
    first_cells = "".join(re.findall(r"^\|([^|]*)", page, re.MULTILINE))
    sources = (
        path
        for package in ("app", "jobs", "models", "resolvers")
        for path in (PROJECT / package).rglob("*.py")
    )
    code = "".join(path.read_text(encoding="utf-8") for path in sources)
    read_directly = re.findall(r"""(?:environ(?:\.get\(|\[)|envvar=)["'](TCAB_\w+)""", code)

    assert set(re.findall(r"`([A-Z0-9_]+)`", first_cells)) == {*list_variables(), *read_directly}
