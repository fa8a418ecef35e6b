import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skmetarec.datasets import _fetch, fetch_da_matrix


@pytest.fixture
def server(shared, monkeypatch):
    """Serve the published files on loopback, at the paths of their pinned URLs."""
    manifest = json.loads((shared / "data/manifest.json").read_text())
    files = {urlsplit(e["url"]).path: shared / "data" / e["file"] for e in manifest}
    assert all(entry["url"].startswith(_fetch._HOST + "/") for entry in manifest)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files[self.path].read_bytes()
            httpd.n_requests += 1
            self.send_response(httpd.status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(httpd.damage(content))

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.n_requests, httpd.status, httpd.damage = 0, 200, bytes
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(_fetch, "_HOST", f"http://127.0.0.1:{httpd.server_port}")
        yield httpd
        httpd.shutdown()


@pytest.mark.parametrize(
    ("name", "shape", "cell", "value"),
    [
        ("statlog", (21, 24), ("Aust_Credit", "Alloc80"), -5.45),
        ("automl", (30, 17), ("1", "0"), 0.78),
        ("artificial", (50, 20), ("1", "0"), 1.600695),
        ("openml", (76, 292), ("anneal", "ClassificationViaRegression"), 0.986637),
        ("autodl", (15, 20), ("Monica1", "DeepBlueAI"), 0.599497),
    ],
)
def test_matrices(server, tmp_path, name, shape, cell, value):
    data = fetch_da_matrix(name, data_home=tmp_path)
    assert data.scores.shape == shape
    assert data.scores.loc[cell] == pytest.approx(value, abs=1e-6)
    assert data.scores.isna().sum().sum() == (53 if name == "automl" else 0)
    assert data.costs is None
    assert data.credit in data.DESCR


def test_oboe_has_costs_and_sizes(server, tmp_path):
    data = fetch_da_matrix("oboe", data_home=tmp_path)
    assert data.scores.shape == data.costs.shape == (418, 219)
    assert data.scores.loc["00003"].iloc[0] == pytest.approx(-0.0346516)
    assert data.costs.loc["00003"].iloc[0] == pytest.approx(1.4482565)
    assert data.meta_features.loc["01121"].tolist() == [294, 14]


def test_the_cache_is_used_and_repaired(server, shared, tmp_path):
    fetch_da_matrix("statlog", data_home=tmp_path)
    fetch_da_matrix("statlog", data_home=tmp_path, download_if_missing=False)
    assert server.n_requests == 3
    next(tmp_path.rglob("statlog.data")).write_text("1 2\n")
    scores = fetch_da_matrix("statlog", data_home=tmp_path).scores
    assert server.n_requests == 4
    assert_array_equal(scores, -np.loadtxt(shared / "data/statlog/statlog.data"))
    assert list(scores.index[17:19]) == ["Segment", "Technical"]


@pytest.mark.parametrize(
    ("status", "damage", "message"),
    [
        (200, lambda content: content[:100], "cut short"),
        (200, lambda content: content[::-1], "not the published file"),
        (404, bytes, "Could not download.*404"),
    ],
)
def test_a_bad_download_leaves_nothing(server, tmp_path, status, damage, message):
    server.status, server.damage = status, damage
    with pytest.raises(OSError, match=message):
        fetch_da_matrix("statlog", data_home=tmp_path)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_offline(tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(
            _fetch, "_HOST", f"http://127.0.0.1:{deaf.getsockname()[1]}"
        )
        with pytest.raises(OSError, match=r"Could not download.*To work offline, save"):
            fetch_da_matrix("automl", data_home=tmp_path)
        with pytest.raises(OSError, match="download_if_missing=False"):
            fetch_da_matrix("automl", data_home=tmp_path, download_if_missing=False)


def test_unknown_name(tmp_path):
    with pytest.raises(ValueError, match="expected one of 'statlog'"):
        fetch_da_matrix("iris", data_home=tmp_path)
