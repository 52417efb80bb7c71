import pytest

from app.references.publishing import select_references
from models.common.refusals import InvalidInput, NotFound


@pytest.mark.parametrize("name", ["orbit", "moons", "ORBIT", "Moons"])
def test_default_is_every_reference_of_the_newest_version(checkout, write_site, name):
    write_site("v1.9.0")
    write_site("v1.10.0")

    assert [reference.branch for reference in select_references(checkout, name)] == [
        "orbit-v1-10-0-base",
        "orbit-v1-10-0-two-player-split-screen",
    ]


def test_version_and_variant_can_be_named(checkout, write_site):
    folder = write_site("v1.9.0")
    write_site("v1.10.0")

    [reference] = select_references(checkout, "orbit", "v1.9.0", "base")

    assert reference.source == folder / "reference-impl/base"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["orbitt"], "did you mean 'orbit'"),
        (["orbit", "1.2.0"], "did you mean 'v1.2.0'"),
        (["orbit", None, "basse"], "did you mean 'base'"),
        (["orbit", None, "bare"], "orbit v1.2.0 bare declares no reference_implementation"),
        (["rally"], "rally v1.0.0 declares no reference_implementation"),
    ],
)
def test_name_that_finds_no_reference_is_refused(checkout, write_site, arguments, said):
    write_site()
    with pytest.raises(NotFound, match=said):
        select_references(checkout, *arguments)


def test_unreadable_newest_version_is_not_replaced_by_an_older_one(checkout, write_site):
    write_site("v1.0.0")
    (write_site("v2.0.0") / "test-case.toml").write_text("name = ")

    with pytest.raises(InvalidInput) as refusal:
        select_references(checkout, "orbit")

    assert "v2.0.0/test-case.toml" in refusal.value.details[0]
    assert len(select_references(checkout, "orbit", "v1.0.0")) == 2
