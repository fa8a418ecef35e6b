"""Leaderboards as users pass them, checked and matched team by team."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._solvers.top_k import AGGREGATES, Tasks
from .._validation import check_choice

PHASES = ("development", "final", "post-challenge")


class Phase:
    """The scores of one phase: tasks x all the competition's teams, higher first."""

    def __init__(self, scores: NDArray[np.float64], aggregate: str) -> None:
        self.scores, self.aggregate = scores, aggregate
        self.n_missing = np.isnan(scores).sum(axis=0)
        self.scored = self.n_missing < len(scores)
        # Ranks are among those who took part: absent teams must not shift them.
        self.tasks = Tasks(scores[:, self.scored], aggregate)

    def standing(self, weights: NDArray[Any] | None = None) -> NDArray[np.float64]:
        """Return each team's standing, for all the tasks or for weights of them."""
        scored = self.tasks.standing(weights)
        standing = np.full(scored.shape[:-1] + self.scored.shape, -np.inf)
        standing[..., self.scored] = scored
        return standing


@dataclass
class Board:
    """One leaderboard: teams x tasks, higher is better."""

    keys: list[Any]
    names: list[Any]
    scores: NDArray[np.float64]
    greater_is_better: bool
    direction_stated: bool
    benchmarks: dict[Any, NDArray[np.float64]]
    #: What the file reader took it for, if it came from one.
    summary: str | None


@dataclass
class Competition:
    """Matched leaderboards. Teams are sorted by name, so row order never matters."""

    names: list[Any]
    #: For each team, every key and name that it had.
    aliases: list[list[Any]]
    boards: list[Board]
    phases: list[Phase]
    notes: list[str]


def fold(name: Any) -> str:
    """Return a name without the differences of case, spacing and Unicode form."""
    return "".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def match_boards(
    boards: list[Any], teams: str | None, greater_is_better: bool | None, aggregate: str
) -> Competition:
    """Check the leaderboards of successive phases, and line their teams up."""
    check_choice(teams, "teams", (None, "rows", "columns"))
    check_choice(greater_is_better, "greater_is_better", (None, True, False))
    check_choice(aggregate, "aggregate", AGGREGATES)
    frames = _teams_in_rows([_as_frame(board) for board in boards], boards, teams)
    checked = [
        _check_board(frame, phase, greater_is_better)
        for frame, phase in zip(frames, PHASES, strict=False)
    ]
    notes = _check_directions(checked)
    names, aliases, rows = _match_teams(checked, notes)
    order = np.argsort(np.array([str(name) for name in names], dtype=object))
    column = np.argsort(order)
    phases = []
    for board, team in zip(checked, rows, strict=True):
        scores = np.full((board.scores.shape[1], len(names)), np.nan)
        scores[:, column[team]] = board.scores.T
        phases.append(Phase(scores, aggregate))
    if not (phases[0].scored & phases[1].scored).any():
        raise ValueError(
            f"No team has a score in both phases: got {checked[0].names[:3]} and "
            f"{checked[1].names[:3]}, expected the same teams. If these are tasks, "
            "put the teams in rows."
        )
    return Competition(
        [names[i] for i in order], [aliases[i] for i in order], checked, phases, notes
    )


def _as_frame(board: Any) -> pd.DataFrame:
    if isinstance(board, pd.DataFrame):
        return board
    if isinstance(board, Mapping):
        values = list(board.values())
        rows = [dict(row) if isinstance(row, Mapping) else row for row in values]
        return pd.DataFrame(rows, index=pd.Index(list(board), tupleize_cols=False))
    if not isinstance(board, pd.Series) and np.ndim(board) not in (1, 2):
        raise ValueError(
            f"Got a leaderboard of type {type(board).__name__}, expected a dict, "
            "Series, DataFrame or array of scores. Read a file with "
            "skmetarec.io.read_leaderboard."
        )
    frame = pd.DataFrame(board)
    frame.attrs = getattr(board, "attrs", {})
    return frame


def _teams_in_rows(
    frames: list[pd.DataFrame], boards: list[Any], teams: str | None
) -> list[pd.DataFrame]:
    """Orient the tables. Where nothing names the teams, do not guess."""
    flat = [isinstance(b, Mapping) or np.ndim(b) == 1 for b in boards]
    if teams is None:
        for frame, is_flat in zip(frames, flat, strict=True):
            if not (is_flat or _has_names(frame) or frame.shape[1] == 1):
                _as_numbers(frame, "A")
                raise ValueError(
                    f"Got a table of shape {frame.shape} whose rows have no names; "
                    "pass teams='rows' for a leaderboard, or teams='columns' for a "
                    "datasets x algorithms matrix."
                )
    if teams == "columns":
        frames = [f if one else f.T for f, one in zip(frames, flat, strict=True)]
    sizes = [len(frame) for frame in frames]
    if len(set(sizes)) > 1 and not any(map(_has_names, [*frames, *boards])):
        raise ValueError(
            f"Got {' and '.join(map(str, sizes))} unnamed teams, expected the same "
            "number in each phase, with NaN for no score."
        )
    return frames


def _has_names(board: Any) -> bool:
    if isinstance(board, pd.DataFrame):
        return "names" in board.attrs or not isinstance(board.index, pd.RangeIndex)
    return isinstance(board, Mapping)


def _as_numbers(frame: pd.DataFrame, which: str) -> NDArray[np.float64]:
    try:
        return frame.astype(float).to_numpy()
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{which} leaderboard holds something other than numbers ({error}). Move "
            "team names to the index, or read the file with "
            "skmetarec.io.read_leaderboard."
        ) from error


def _check_board(frame: pd.DataFrame, phase: str, direction: bool | None) -> Board:
    attrs, keys = frame.attrs, frame.index.tolist()
    # pandas would copy the attrs, names and all, at each step.
    frame = pd.DataFrame(frame)
    scores = _as_numbers(frame, f"The {phase}")
    if np.isnan(scores).all():
        raise ValueError(f"The {phase} leaderboard has no score.")
    if np.isinf(scores).any():
        raise ValueError(
            f"{keys[np.isinf(scores).any(axis=1).argmax()]!r} has an infinite {phase} "
            "score, expected a finite number, or NaN for no score."
        )
    if frame.index.has_duplicates:
        raise ValueError(
            f"{keys[frame.index.duplicated().argmax()]!r} is on the {phase} "
            "leaderboard more than once, expected one row per team."
        )
    read_as = attrs.get("greater_is_better")
    if read_as is None and direction is not None and not direction:
        scores = -scores
    elif None not in (read_as, direction) and read_as != direction:
        raise ValueError(
            f"Got greater_is_better={direction}, but the {phase} leaderboard was read "
            "the other way: pass it to read_leaderboard instead."
        )
    tasks = ~np.isnan(scores).all(axis=0)
    display = attrs.get("names", {})
    return Board(
        keys,
        [display.get(key, key) for key in keys],
        scores[:, tasks],
        next(bool(d) for d in (read_as, direction, True) if d is not None),
        direction is not None or attrs.get("direction_stated", False),
        {
            name: np.array(row, dtype=float)[tasks]
            for name, row in attrs.get("benchmarks", {}).items()
            if len(row) == scores.shape[1]
        },
        attrs.get("summary"),
    )


def _check_directions(boards: list[Board]) -> list[str]:
    if len({board.greater_is_better for board in boards}) == 1:
        return []
    taken = " but ".join(
        f"{'higher' if board.greater_is_better else 'lower'} is better in the {phase} "
        "phase"
        for board, phase in zip(boards, PHASES, strict=False)
    )
    if all(board.direction_stated for board in boards):
        return [f"As the leaderboards state, {taken}."]
    raise ValueError(
        f"As read, {taken}, and one leaderboard does not state its direction. Pass "
        "--lower-is-better (greater_is_better=False) if it holds for both, or else "
        "add a rank column."
    )


def _match_teams(
    boards: list[Board], notes: list[str]
) -> tuple[list[Any], list[list[Any]], list[list[int]]]:
    """Return the teams' latest names, their aliases, and each board's rows as teams."""
    names: list[Any] = []
    aliases: list[list[Any]] = []
    known: dict[Any, int] = {}
    rows = []
    for board in boards:
        found = [known.get(key) for key in board.keys]
        if known and None in found:
            _match_loosely(board, found, names, aliases, notes)
        teams = []
        for key, name, team in zip(board.keys, board.names, found, strict=True):
            if team is None:
                team = len(names)
                names.append(name)
                aliases.append([])
            names[team] = name
            aliases[team] += key, name
            known[key] = team
            teams.append(team)
        rows.append(teams)
    uses = Counter(names)
    for team, name in enumerate(names):
        if uses[name] > 1:
            names[team] = f"{name} ({aliases[team][0]})"
    return names, aliases, rows


def _match_loosely(
    board: Board,
    found: list[int | None],
    names: list[Any],
    aliases: list[list[Any]],
    notes: list[str],
) -> None:
    """Fill in `found` for teams whose key differs only in case or spacing."""
    new = [row for row, team in enumerate(found) if team is None]
    old = sorted(set(range(len(names))).difference(found))
    labels, earlier = board.keys, [alias[0] for alias in aliases]
    # With ids on one side and names on the other, only the names can match.
    if (labels == board.names) != (earlier == names):
        labels, earlier = board.names, names
    candidates: dict[str, tuple[list[int], list[int]]] = {}
    for side, (members, label) in enumerate([(old, earlier), (new, labels)]):
        for member in members:
            candidates.setdefault(fold(label[member]), ([], []))[side].append(member)
    merged = []
    for teams, rows in candidates.values():
        if not (teams and rows):
            continue
        spellings = [earlier[team] for team in teams] + [labels[row] for row in rows]
        if len(spellings) > 2:
            raise ValueError(
                f"Cannot tell which of {sorted(map(str, spellings))} are the same "
                "team: give each team a name of its own, the same in every phase."
            )
        found[rows[0]] = teams[0]
        if str(spellings[0]) != str(spellings[1]):
            merged.append(f"{spellings[0]!r} and {spellings[1]!r}")
    if merged:
        more = f"; and {len(merged) - 10} more" if len(merged) > 10 else ""
        notes.append(
            "Names that differ only in case or spacing were taken as one team: "
            f"{'; '.join(sorted(merged)[:10])}{more}."
        )
