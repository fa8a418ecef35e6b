from ._build import build_da_matrix as build_da_matrix
from ._compare import compare_strategies as compare_strategies
from ._search import PortfolioSearchCV as PortfolioSearchCV
