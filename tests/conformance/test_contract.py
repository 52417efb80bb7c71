from graphql import build_schema, find_breaking_changes, find_dangerous_changes

from resolvers.schema import schema


def test_the_schema_offers_all_of_the_contract(shared):
    contract = build_schema((shared / "contract.graphql").read_text(encoding="utf-8"))
    ours = build_schema(str(schema))

    assert find_breaking_changes(contract, ours) == []
    dangerous = find_dangerous_changes(contract, ours)
    assert [change for change in dangerous if "ADDED" not in change.type.name] == []
