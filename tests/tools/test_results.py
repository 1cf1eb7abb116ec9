import pytest

from px0.errors import Px0Error
from px0.tools.results import by_key, parse, select


@pytest.mark.parametrize(
    ("printed", "path", "items"),
    [
        ('[{"a": 1},\n 2]', None, [{"a": 1}, 2]),
        ('{"a": 1}\n\n{"a": 2}\n', None, [{"a": 1}, {"a": 2}]),
        ('{"a": 1}\n', None, [{"a": 1}]),
        ('{"a": 1}\n', "[?a == `1`]", [{"a": 1}]),
        ('1.10\r\n[INFO] up\n"quoted"\n', None, ["1.10", "[INFO] up", "quoted"]),
        ('{"data": {"rows": [1, 2]}}', "data.rows", [1, 2]),
        ("", "data.rows", []),
    ],
)
def test_arrays_json_lines_and_lines_become_items(printed, path, items):
    assert select(parse(printed), path) == items


@pytest.mark.parametrize("printed", ['[{"a": 1}, {"a"', '[\n  {"a": 1},\n', '{"a": 1}\n{"a'])
def test_json_that_was_cut_short_is_an_error_and_not_lines(printed):
    with pytest.raises(Px0Error, match="broken JSON"):
        parse(printed)


def test_a_select_or_key_that_finds_nothing_names_the_fields():
    with pytest.raises(Px0Error, match="its fields are rows"):
        select({"rows": []}, "row")
    with pytest.raises(Px0Error, match="its fields are id"):
        by_key([{"id": 1}], "uid")


def test_an_item_is_known_by_its_key_or_else_by_all_of_it_in_any_order():
    assert len(by_key([{"a": 1, "b": "x" * 99}, {"b": "x" * 99, "a": 1}, {"a": 2}], None)) == 2
    assert len(by_key([{"u": {"id": 0}, "n": 1}, {"u": {"id": 0}, "n": 2}], "u.id")) == 1
