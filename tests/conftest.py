import os
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data, which is not part of the repository."""
    folder = Path(os.environ.get("SKMETAREC_SHARED", ROOT.parent / "shared")).resolve()
    if not (folder / "expected").is_dir():
        stop = (
            pytest.fail if os.environ.get("SKMETAREC_REQUIRE_SHARED") else pytest.skip
        )
        stop("no reference data: set SKMETAREC_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def real_matrix(shared):
    """A function from the name of a public matrix to its higher-is-better scores."""
    return runpy.run_path(str(ROOT / "benchmarks" / "matrices.py"))["load"]
