import asyncio
import os
import signal
import socket
import sys
from pathlib import Path

import httpx
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from starlette.responses import Response

from panelwise.app import uploads
from panelwise.app.guard import Guard
from panelwise.app.routes import ORDER_BYTES
from panelwise.app.uploads import TooLarge, Uploads, label
from panelwise.cli import main

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and permissions")


def send(server, name="a.csv", content=b"person,rater,score\na,b,1\n"):
    return server.client.post("uploads", params={"name": name}, content=content).json()["id"]


def test_every_address_needs_the_token(server):
    root = server.client.base_url.copy_with(path="/")
    assert root.host == "127.0.0.1"
    assert server.client.get("").status_code == 200
    for path in "", "forms", "static/main.js", "é/", server.client.base_url.path[1:-2] + "/":
        refused = server.client.get(root.join(path))
        assert refused.status_code == 403
        assert server.client.base_url.path.strip("/") not in refused.text


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "school.example"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://school.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_token(server, header):
    assert server.client.get("forms", headers=header).status_code == 403
    assert server.client.post("uploads", content=b"a", headers=header).status_code == 403


def test_the_address_that_starts_the_browser_works_once():
    guard = Guard(Response(), 8000, "token")

    async def visit_twice():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(guard)) as client:
            return [await client.get(guard.one_use_address) for _ in range(2)]

    first, second = asyncio.run(visit_twice())
    assert "token" not in guard.one_use_address
    assert (first.headers["location"], second.status_code) == (guard.address, 403)


def test_the_page_allows_no_inline_or_outside_code(server):
    headers = server.client.get("").headers
    assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"
    assert server.client.get("static/..%2Fserver.py").status_code == 404


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"files": [__file__]}, "no longer here"),
        ({"settings": {"roster": __file__}}, "no longer here"),
        ({"settings": {"priors": __file__}}, "no setting 'priors'"),
        ({"settings": {"ids": "fit"}}, "--ids cannot be"),
        ({"settings": {"time_for": "3"}}, "--time-for cannot be"),
        ({"marks": [["a", "", "", "four"]]}, "A staff mark needs"),
        ({"command": "load"}, "not understood"),
    ],
)
def test_an_order_names_only_uploads_and_the_page_s_own_settings(server, change, words):
    order = {"command": "grade", "files": [send(server)], "settings": {}, "marks": [], "language": "en"}
    refused = server.client.post("run", json=order | change)
    assert refused.status_code == 400
    assert words in refused.json()["message"]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 400), (b"[" * 10**5, 400), (b" " * ORDER_BYTES + b"{}", 413)],
    ids=["cut", "deep", "long"],
)
def test_a_malformed_order_is_refused(server, body, status):
    assert server.client.post("run", content=body).status_code == status


def test_an_upload_stops_at_the_limit_as_it_arrives_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "FILE_BYTES", 25)
    monkeypatch.setattr(uploads, "TOTAL_BYTES", 35)
    store, taken = Uploads(tmp_path), []

    async def chunks(count):
        for number in range(count):
            taken.append(number)
            yield b"0123456789"

    with pytest.raises(TooLarge, match=r"big\.csv is larger"):
        asyncio.run(store.add("big.csv", chunks(100), declared=26))
    assert not taken
    with pytest.raises(TooLarge, match=r"big\.csv is larger"):
        asyncio.run(store.add("big.csv", chunks(100)))
    assert (len(taken), list(tmp_path.iterdir())) == (3, [])
    first = asyncio.run(store.add("a.csv", chunks(2)))
    with pytest.raises(TooLarge, match="would hold more"):
        asyncio.run(store.add("b.csv", chunks(2)))
    store.remove(first)
    assert store.path(asyncio.run(store.add("b.csv", chunks(2)))).stat().st_size == 20


@given(st.text())
@example("../../a.csv")
@example("C:\\Users\\a.csv")
@example("..")
@example("nul.csv")
@example("𠮷" * 300 + ".csv")
def test_a_label_is_one_harmless_part_of_a_path(name):
    plain = label(name)
    assert Path(plain).name == plain.strip(". ") == plain != ""
    assert not set(plain) & set('/\\:*?"<>|\0\n')
    assert len(plain.encode()) <= 255
    assert plain.partition(".")[0].lower() != "nul"


@pytest.mark.parametrize("name", ["Essay (week 2).xlsx", "相互評価（回答） - 1.csv", "a.peer_reviews.json"])
def test_a_usual_name_is_its_own_label(name):
    assert label(name) == name


@posix_only
@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "button"])
def test_uploads_are_private_and_go_when_it_stops(own_server, how):
    send(own_server, "../../a.csv")
    [folder], [stored] = own_server.folder.iterdir(), own_server.folder.rglob("*.csv")
    assert stored.parents[1] == folder
    assert folder.stat().st_mode & 0o077 == 0
    if how == "button":
        own_server.client.post("stop")
    else:
        os.kill(own_server.process.pid, getattr(signal, how))
    assert own_server.process.wait(60) == 0
    assert not folder.exists()


def test_a_busy_port_is_bad_input(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["app", "--no-browser", "--port", str(taken.getsockname()[1])]) == 2
    assert "Choose another --port" in capsys.readouterr().err
