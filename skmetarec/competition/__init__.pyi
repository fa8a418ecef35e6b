from ._curve import top_k_curve as top_k_curve
from ._report import WinnerReport as WinnerReport
from ._select import select_winners as select_winners
from ._theory import PhiEstimate as PhiEstimate
from ._theory import estimate_phi as estimate_phi
from ._theory import optimal_k as optimal_k
from ._theory import winner_probability as winner_probability
