"""Read score tables, ASlib scenarios, meta-features and leaderboards."""

from ._aslib import Scenario, read_aslib
from ._features import read_features
from ._leaderboard import read_leaderboard
from ._scores import read_scores

__all__ = ["Scenario", "read_aslib", "read_features", "read_leaderboard", "read_scores"]
