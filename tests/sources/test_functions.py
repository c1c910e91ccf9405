import pickle
import random

import pytest

from refimpl import InputError
from refimpl.oracle.sources import expand, load
from tests.batch.submissions import notebook


def loaded(tmp_path, source, name="f", file="mine.py"):
    (tmp_path / file).write_bytes(source.encode() if isinstance(source, str) else source)
    return load(f"{tmp_path / file}:{name}")


def test_a_file_finds_its_neighbours_and_is_not_run_as_the_main_program(tmp_path):
    (tmp_path / "neighbour_of_mine.py").write_text("X = 3")
    source = "from neighbour_of_mine import X\ndef f(): return X\nif __name__ == '__main__': 1 / 0"
    assert loaded(tmp_path, source)() == 3


def test_a_file_named_like_a_module_does_not_replace_it(tmp_path):
    assert loaded(tmp_path, "import random\ndef f(): return random", file="random.py")() is random


def test_dataclasses_methods_and_pickling_work(tmp_path):
    source = (
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n    x: 'int' = 1\n"
        "    @classmethod\n    def make(cls): return cls()"
    )
    made = loaded(tmp_path, source, "A.make", "a b.v2.py")()
    assert pickle.loads(pickle.dumps(made)) == made


@pytest.mark.parametrize(
    "source",
    [
        b"\xef\xbb\xbfdef f():\r\n  return '\xc3\xa9'\r\n",
        b"# coding: latin-1\ndef f(): return '\xe9'",
    ],
)
def test_a_file_is_decoded_as_python_decodes_it(tmp_path, source):
    assert loaded(tmp_path, source)() == "é"


def test_a_module_is_found_in_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "package_of_mine").mkdir()
    (tmp_path / "package_of_mine" / "rule.py").write_text("def f(): return 5")
    monkeypatch.chdir(tmp_path)
    assert load("package_of_mine.rule:f")() == 5


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1\ndef f(:", "SyntaxError in mine.py, line 2"),
        ("x = 1\nf = 1 / 0", r"ZeroDivisionError.*mine.py, line 2"),
        ("import sys\nf = sys.exit(0)", "raised SystemExit.* only the arguments in --args"),
        ("x = 1\nreturn", "SyntaxError in mine.py, line 2"),
        ("def train(): pass", "defines no 'f'. It has train"),
        ("f = 3", "no function or class: its type is int"),
        ("", "the file is empty"),
        (b"\xff\xfed\0e\0f\0", "mine.py"),
    ],
)
def test_a_file_that_cannot_be_loaded_is_bad_input(tmp_path, source, words):
    with pytest.raises(InputError, match=words):
        loaded(tmp_path, source)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("mine.py", "names no function"),
        ("absent.py:f", "cannot read absent.py"),
        ("no_such_module:f", "No module named 'no_such_module'.* installed where refimpl is"),
    ],
)
def test_a_name_that_leads_nowhere_is_bad_input(spec, words):
    with pytest.raises(InputError, match=words):
        load(spec)


def test_wildcards_give_each_file_once_and_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.py", "a.py", "c[1].py"):
        (tmp_path / name).touch()
    assert expand(["b.py:f", "?.py:f", "c[1].py:f"]) == ["b.py:f", "a.py:f", "c[1].py:f"]
    with pytest.raises(InputError, match=r"no file matches \*\.ipynb"):
        expand("*.ipynb:f")


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("hw/a b/mine.py", "add one, as in 'hw/a b/mine.py:g'. It also has f"),
        ("hw/a b/mine.ipynb", "add one, as in 'hw/a b/mine.ipynb:Agent'"),
        ("hw", "write 'hw/**/*.py:FUNCTION' for the files in it"),
        ("hw/:train", "hw/ is a folder: write 'hw/**/*.py:train'"),
        ("hw/*.py:f", "hw/**/*.py looks in the folders below"),
        ("mine.js:f", "mine.js is not Python. To check a program, put --"),
    ],
)
def test_a_slip_in_naming_a_candidate_is_told_what_to_write(tmp_path, monkeypatch, spec, words):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "hw" / "a b").mkdir(parents=True)
    (folder / "mine.py").write_text("def f(): pass\ndef g(): pass\n1 / 0")
    (folder / "mine.ipynb").write_text(notebook("class Agent: pass"))
    (tmp_path / "mine.js").touch()
    with pytest.raises(InputError) as raised:
        list(map(load, expand(spec)))
    assert words in str(raised.value)


def test_two_colons_as_in_pytest_count_as_one(tmp_path):
    assert loaded(tmp_path, "def f(): return 6", ":f")() == 6
