import json

import pytest

from skmetarec.cli import main


@pytest.fixture
def boards(tmp_path):
    def write(
        dev="team,score\nada,9\nbix,8\nbase,5\ncog,1\n",
        final="team,score\nada,2\nbix,4\ncog,5\n",
    ):
        for name, text in ("dev.csv", dev), ("final.csv", final):
            (tmp_path / name).write_text(text, encoding="utf-8")
        return [str(tmp_path / "dev.csv"), str(tmp_path / "final.csv")]

    return write


@pytest.fixture
def winner(capsys):
    def run(*arguments):
        assert main(["winner", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    ("dev", "final", "flags", "ranking"),
    [
        ("kaggle_public", "kaggle_private", ["-k3"], "Sea Otter,Badger,Heron,Lynx"),
        ("kaggle_public", "kaggle_private", [], "Heron,Sea Otter,Badger,Lynx"),
        ("codabench_dev", "codabench_final", ["-k2"], "bo-li,ana,cy,di"),
        ("tied_dev", "tied_final", ["-k2"], "C,B,A,D"),
    ],
)
def test_real_layouts_in_any_row_order(
    shared, boards, winner, dev, final, flags, ranking
):
    files = [shared / "inputs" / f"{name}.csv" for name in (dev, final)]
    report = winner(*files, *flags)
    assert (report["ranking"], report["ties"]) == (ranking.split(","), [])
    lines = [file.read_text(encoding="utf-8").splitlines() for file in files]
    backwards = boards(*("\n".join(rows[:1] + rows[:0:-1]) for rows in lines))
    assert winner(*backwards, *flags) == report


@pytest.mark.parametrize(
    ("flags", "winners"),
    [
        ([], ["cog", "bix", "ada"]),
        (["-k", "1", "--podium", "1"], ["ada"]),
        (["--baseline", "base"], ["bix", "ada"]),
        (["--lower-is-better"], ["ada", "bix", "cog"]),
    ],
)
def test_rules(boards, winner, flags, winners):
    assert winner(*boards(), *flags)["winners"] == winners


def test_both_phases_from_one_file(boards, winner):
    file, _ = boards("team,public score,private score\na,3,1\nb,2,2\nc,1,3\n")
    columns = ["--score", "public score", "--score", "private score"]
    assert winner(file, file, "-k2", *columns)["ranking"] == ["b", "a", "c"]


def test_the_same_board_twice_is_pointed_out(boards, capsys):
    dev, _ = boards()
    assert main(["winner", dev, dev]) == 0
    assert "identical scores" in capsys.readouterr().out


def test_a_direction_that_only_one_phase_states_is_not_guessed(boards, winner, capsys):
    files = boards(dev="team,error\nada,1\nbix,2\ncog,3\n")
    assert main(["winner", *files]) == 1
    assert "--lower-is-better" in capsys.readouterr().err
    assert winner(*files, "--lower-is-better")["ranking"] == ["ada", "bix", "cog"]


def test_saved_reports(boards, winner, tmp_path):
    files = boards(final="team,score\nada,2\n=1+1,3\n")
    for suffix in "md", "csv", "json":
        printed = winner(*files, "-o", tmp_path / f"report.{suffix}")
    assert json.loads((tmp_path / "report.json").read_text()) == printed
    assert "| 2 | ada | 9 | 1 | 2 | 2 |" in (tmp_path / "report.md").read_text()
    assert "\n'=1+1,1," in (tmp_path / "report.csv").read_text()


def test_a_plot_is_saved(boards, winner, tmp_path):
    pytest.importorskip("matplotlib")
    winner(*boards(), "--plot", tmp_path / "k.svg")
    assert "cog" in (tmp_path / "k.svg").read_text(encoding="utf-8")


def test_an_input_is_never_replaced(boards, capsys):
    dev, final = boards()
    assert main(["winner", dev, final, "-o", final]) == 1
    assert "would replace the input" in capsys.readouterr().err
