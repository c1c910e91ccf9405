import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refimpl.errors import InputError
from refimpl.problems import grid, grids, load, read_grid

UP, RIGHT, DOWN, LEFT, STAY = range(5)
FILE = "gamma = 0.5\nstep = -0.25\nstay = true\n\nS.#\n.XG\n"


def test_each_kind_of_cell():
    rewards = {"step": 1, "goal": 2, "hole": 3, "target": 4, "forbidden": 5, "cliff": 6}
    mdp = grid("#G#\nHSC\nXT.", boundary=7, stay=True, **rewards)
    table = [[outcomes[0][1:] for outcomes in actions] for actions in mdp.to_table()]
    assert table[4] == [(1, 2, True), (4, 6, False), (7, 4, False), (3, 3, True), (4, 1, False)]
    assert table[7][DOWN:] == [(7, 7, False), (6, 5, False), (7, 4, False)]
    assert table[1] == [(1, 0, True)] * 5
    assert np.flatnonzero(mdp.reachable).tolist() == [4, 6, 7, 8]
    assert (mdp.start[4], mdp.grid.shape) == (1, (3, 3))


def test_a_map_of_frozen_lake_is_a_grid():
    assert grid(["SF", "HG"]) == grid("S.\nHG")


def test_a_wall_blocks_and_by_default_pays_like_the_cell():
    mdp = grid(". X #", step=-1, forbidden=-5)
    assert mdp.to_table()[1][RIGHT] == [(1, 1, -5, False)]
    assert mdp.to_table()[0][UP] == [(1, 0, -1, False)]
    assert mdp.start.tolist() == [0.5, 0.5, 0]


def test_a_move_slips_sideways_but_staying_does_not():
    table = grid("...\n...\n...", slip=0.25, stay=True).to_table()
    assert [outcome[:2] for outcome in table[4][UP]] == [(0.75, 1), (0.125, 5), (0.125, 3)]
    assert table[4][STAY] == [(1, 4, 0, False)]


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        "\ufeff" + FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r").rstrip(),
        "\n  S . #\t\n\n  .\u00a0X G\nGamma=.5\nSTEP = -2.5e-1\nstay = TRUE\n\n",
    ],
)
def test_a_file_as_editors_save_it(tmp_path, text):
    (path := tmp_path / "maze.TXT").write_bytes(text.encode())
    assert load(path) == grid("S.#\n.XG", 0.5, step=-0.25, stay=True)
    assert load(path, 0).gamma == 0


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"step = 1\n..\n.?", r"line 3: '\?' is not a cell \(. open, S start"),
        (b"slip: 0.2\n..", "line 1: 's' is not a cell .* as in step = -1"),
        (b"state\taction\tnext\treward", "give a list of transitions the suffix .csv"),
        (b"..\n\n...", "line 3 has 3 cells, but the first row 2"),
        (b"\n \n", "the grid is empty"),
        (b"G#", "no cell to stand in"),
        (b".C", "needs a start"),
        (b"stpe = 1\n.", "line 1: unknown setting 'stpe'. Did you mean 'step'"),
        (b"step = 1\nstep = 2\n.", "line 2: step is set twice"),
        (b"step = -0,5\n.", "line 1: step must be a number"),
        (b"goal = nan\n.", "line 1: goal must be a number"),
        (b"stay = 2\n.", "line 1: stay must be true or false"),
        (b"slip = 2\n.", "slip must be"),
        ("S.G".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, content, message):
    (path := tmp_path / "maze.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"maze.txt: .*{message}"):
        read_grid(path)


def test_oversized_grids_are_refused(tmp_path):
    with pytest.raises(InputError, match="at most 1,000,000 cells"):
        grid(("." * 1001 + "\n") * 1000)
    with (path := tmp_path / "huge.txt").open("wb") as file:
        file.truncate(grids.MAX_BYTES + 1)
    with pytest.raises(InputError, match="the limit is"):
        read_grid(path)


SETTINGS = st.builds(
    "{}={}".format,
    st.sampled_from(["gamma", "step", "slip", "stay", "boundary", "text", ""]),
    st.sampled_from(["1", "0.5", "-1", "1e999", "nan", "true", ""]) | st.text(max_size=3),
)
LINES = st.text(".SGHTXC# ", min_size=2, max_size=3) | SETTINGS | st.text(max_size=3)


@settings(max_examples=200)
@given(st.lists(LINES, max_size=4).map(lambda lines: "\n".join(lines).encode()) | st.binary())
def test_any_file_gives_a_model_or_a_clear_error(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "fuzzed.txt").write_bytes(content)
    try:
        mdp = read_grid(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert mdp.n_states == len(mdp.grid.cells)
