"""What holds for every mutation. The cases for roles come from the declarations."""

import graphql
import pytest

from models.common.enums import Role
from models.tables.reviews import Review
from resolvers.engine.fields import ROLE
from resolvers.schema import schema
from tests.support.operations import REVIEW, review_input

MUTATIONS = graphql.build_schema(schema.as_str()).mutation_type.fields
ROLES = {
    schema.config.name_converter.from_field(field): field.metadata.get(ROLE)
    for field in schema.get_type_by_name("Mutation").fields
}

GOOD = review_input()
[RATING], [VERDICT, *VERDICTS] = GOOD["ratings"], GOOD["verdicts"]


def any_value(kind):
    """Write a literal of the type, which need not name anything that exists."""
    kind = graphql.get_named_type(kind)
    if graphql.is_input_object_type(kind):
        return f"{{{required(kind.fields)}}}"
    if graphql.is_enum_type(kind):
        return next(iter(kind.values))
    return {"Int": "1", "Float": "1", "Boolean": "true"}.get(kind.name, '"nothing"')


def required(inputs):
    return " ".join(
        f"{name}: {any_value(each.type)}"
        for name, each in inputs.items()
        if graphql.is_non_null_type(each.type)
    )


@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("name", MUTATIONS)
def test_a_mutation_admits_its_declared_role_and_operators_alone(factory, local_api, name):
    arguments = required(MUTATIONS[name].args)
    is_leaf = graphql.is_leaf_type(graphql.get_named_type(MUTATIONS[name].type))
    call = f"{name}({arguments})" if arguments else name
    query = f"mutation {{ {call} {'' if is_leaf else '{ __typename }'} }}"

    def outcome(token):
        for error in local_api.answer(query, token=token).get("errors", ()):
            # An error with no path would mean that the request never reached the mutation.
            assert error["path"] == [name]
            if (status := error["extensions"]["status"]) in (401, 403, 500):
                return status
        return "admitted"

    assert ROLES[name] in list(Role)
    assert [outcome(None), outcome("tcab_wrong")] == [401, 401]
    assert {role: outcome(factory.token(role.value)) for role in Role} == {
        role: "admitted" if role in (ROLES[name], Role.OPERATOR) else 403 for role in Role
    }


def with_review(**changes):
    return {"review": GOOD | changes}


def with_verdict(verdict):
    return with_review(verdicts=[verdict, *VERDICTS])


ACCEPTED = [
    {},
    {"base": None},
    with_review(ratings=RATING),
    *(with_verdict(VERDICT | {"note": each}) for each in (None, " ", "Fine.")),
]
REFUSED = [
    *({"review": each} for each in (None, [], "text", {"ratings": []})),
    {"review": {"writeup": "a", "ratings": [RATING]}},
    with_review(writeup=1),
    with_review(verdicts=None),
    *map(with_verdict, [{"id": "serve"}, None, "serve", VERDICT | {"extra": 1}]),
    *(with_verdict(VERDICT | {"outcome": each}) for each in ("pass", None, 1, ["PASS"])),
    with_verdict(VERDICT | {"note": 1}),
    *({"id": each} for each in (None, 1, True, "nothing", ["a"])),
    *({"base": each} for each in ("1", 2**40, 1.5)),
]


@pytest.mark.slow
@pytest.mark.parametrize("database", ["sqlite"])
@pytest.mark.parametrize("odd", ACCEPTED + REFUSED)
def test_a_review_is_stored_only_if_its_variables_are_valid(factory, local_api, odd):
    variables = {"id": factory.report("a"), "review": GOOD} | odd

    # It is sent twice, and a review that is repeated changes nothing.
    answer = local_api.compare(REVIEW, variables, factory.token("reviewer"))

    assert ("errors" not in answer) == len(factory.rows(Review)) == (odd in ACCEPTED)


def test_simultaneous_reviews_do_not_share_a_refusal(factory, local_api):
    token = factory.token("reviewer")
    reviews = [GOOD, GOOD, review_input(ids=["serve"]), GOOD]

    answers = local_api.answer_all(
        [(REVIEW, {"id": factory.report(), "review": each}, token) for each in reviews]
    )

    assert ["errors" in each for each in answers] == [False, False, True, False]
    assert len(factory.rows(Review)) == 3
