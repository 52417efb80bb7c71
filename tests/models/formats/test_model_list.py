import pytest

from models.common.refusals import InvalidInput
from models.formats.model_list import read_model_list
from models.rules.model_names import ModelSpec, find_lookalikes


def read(folder, text):
    (folder / "models.toml").write_bytes(text.encode())
    return read_model_list(folder)


def test_space_repeats_and_the_way_of_saving_make_no_difference(tmp_path):
    assert read_model_list(tmp_path) == []
    text = '\ufeff[[Model]]\r\nID = " a "\r\naliases = ["A ", "A", "a"]'

    assert read(tmp_path, text) == [ModelSpec("a", "a", ("A",))]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[model", "not valid TOML"),
        ('[[models]]\nid = "a"', "did you mean 'model'"),
        ('[model]\nid = "a"', "must be a valid list"),
        ('[[model]]\nname = "A"', "id: is missing"),
        ('[[model]]\nid = "a"\naliases = "b"', ":3: model.0..aliases: must be a valid list"),
        ('[[model]]\nid = "a"\naliases = [" "]', "must not be blank"),
        ('[[model]]\nid = "a\\nb"', "control character"),
        ('[[model]]\nid = "a"\n[[model]]\nid = "a "', ":4: .* already means the model 'a'"),
        ('model = [{id = "a", aliases = ["b"]}, {id = "b"}]', "'b' already means the model 'a'"),
        ('model = [{id = "a", aliases = ["c"]}, {id = "b", aliases = ["c"]}]', "'c' already"),
    ],
)
def test_a_file_that_could_mean_two_things_is_refused(tmp_path, text, said):
    with pytest.raises(InvalidInput, match=said):
        read(tmp_path, text)


def test_a_dead_link_is_not_taken_for_no_file(tmp_path):
    (tmp_path / "models.toml").symlink_to("gone")

    with pytest.raises(InvalidInput, match="is not a file"):
        read_model_list(tmp_path)


@pytest.mark.parametrize(
    ("ids", "groups"),
    [
        ("acme/m Acme/M router/acme/m acme/m2", ["Acme/M acme/m router/acme/m"]),
        ("one/acme/m two/acme/m", ["one/acme/m two/acme/m"]),
        ("m M", ["M m"]),
        ("m router/m", ["m router/m"]),
        ("acme/m rival/m", []),
    ],
)
def test_ids_look_alike_if_only_case_or_a_prefix_differs(ids, groups):
    assert find_lookalikes(ids.split()) == [group.split() for group in groups]
