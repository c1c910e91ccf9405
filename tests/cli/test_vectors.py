import json

import pytest


def test_it_writes_the_algorithms_named_and_the_schema(cli, tmp_path):
    folder = tmp_path / "new" / "vectors"
    ran = cli("vectors", folder, "TD(0)", "--json")
    [entry] = ran.json["files"]
    assert ran.status == 0
    assert sorted(path.name for path in folder.iterdir()) == ["schema.json", "td0.json"]
    assert entry["cases"] == len(json.loads((folder / "td0.json").read_bytes())["cases"])
    assert f"{entry['cases']} cases  {entry['path']}" in cli("vectors", folder, "td0").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["new", "td1"], "'td0'"),
        (["taken"], "cannot make the folder taken"),
        (["gae"], "the folder comes first"),
    ],
)
def test_bad_usage_writes_nothing(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").touch()
    ran = cli("vectors", *arguments)
    assert ran.status == 2
    assert words in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
