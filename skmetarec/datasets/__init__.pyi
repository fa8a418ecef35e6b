from ._classifiers import load_classifiers as load_classifiers
from ._counterexamples import make_counterexample as make_counterexample
from ._fetch import fetch_da_matrix as fetch_da_matrix
from ._generators import make_clique as make_clique
from ._generators import make_dep as make_dep
from ._generators import make_indep as make_indep
from ._generators import make_nfl as make_nfl
from ._generators import make_swap_rankings as make_swap_rankings
