import re
from pathlib import Path

from pydantic.alias_generators import to_camel

from resolvers.engine.nodes import COST
from resolvers.engine.parsing import _INTROSPECTION_COST
from resolvers.schema import schema

PAGE = Path(__file__).parents[2] / "docs/limits.md"


def test_the_page_gives_the_cost_of_every_field_that_costs_more_than_one():
    rows = re.findall(r"^\| ([\d,]+) \| (.+) \|$", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    declared = {
        (to_camel(field.python_name), field.metadata[COST])
        for each in schema.schema_converter.type_map.values()
        for field in getattr(each.definition, "fields", ())
        if field.metadata.get(COST, 1) > 1
    }

    assert declared | _INTROSPECTION_COST.items() == {
        (name, int(cost.replace(",", "")))
        for cost, fields in rows
        for name in re.findall(r"`(\w+)`", fields)
    }
