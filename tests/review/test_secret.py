"""Who gets an answer from the review."""

import os
import re
import shutil
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from sear.review import Server
from sear.review.routes import _Site, routes
from sear.settings import home


@pytest.fixture(autouse=True)
def restored(dim, run):
    dim("a.png")
    run()


def started(folder="out"):
    server = Server(Path(folder))
    server._socket.close()
    return server


def visitor(server, cookies=None):
    return TestClient(server._guard, server.url.partition("?")[0], cookies=cookies)


def test_every_route_refuses_without_the_secret(review):
    server, photo, before = started(), review().details("a.png"), Path("out/a.png").read_bytes()
    owner, body = visitor(server), {"picked": [], "revision": photo["revision"]}
    owner.get(server.url)
    wrong = [{}, {"authorization": "Bearer "}, {"cookie": f"{next(iter(owner.cookies))}=caf\xe9".encode()}]
    for route in routes(_Site):
        path = route.path.format(id=photo["card"]["id"], name="main.js")
        for headers in wrong:
            for query in ("", "?secret=", "?secret=\xe9"):
                answer = visitor(server).request(min(route.methods), path + query, json=body, headers=headers)
                assert answer.status_code == 403 and "address" in answer.text and not answer.cookies
    assert Path("out/a.png").read_bytes() == before
    assert owner.post(f"/api/photos/{photo['card']['id']}/choose", json=body).status_code == 200


def test_the_printed_address_becomes_a_cookie_that_outlasts_a_restart():
    page = visitor(server := started())
    answer = page.get(server.url + "&order=name")
    assert answer.status_code == 200 and answer.url.query == b"order=name"
    assert re.search("HttpOnly.*SameSite=strict", answer.history[0].headers["set-cookie"])
    assert visitor(started(), page.cookies).get("/api/photos").status_code == 200


def test_two_reviews_keep_their_cookies_and_neither_opens_the_other():
    shutil.copytree("out", "other")
    first, second = started(), started("other")
    (page := visitor(first)).get(first.url)
    page = visitor(second, page.cookies)
    assert page.get("/api/photos").status_code == page.get(first.url).status_code == 403
    page.get(second.url)
    assert [visitor(s, page.cookies).get("/api/photos").status_code for s in (first, second)] == [200, 200]


def test_the_address_for_the_browser_is_good_once():
    once = (server := started()).url_for_one_visit()
    page = visitor(server)
    assert [each.get(once).status_code for each in (page, visitor(server), page)] == [200, 403, 200]


@pytest.mark.skipif(os.name == "nt", reason="it has no modes")
def test_the_stored_secret_is_private_or_else_replaced():
    first = started().url
    (stored,) = (home() / "reviews").iterdir()
    assert stored.stat().st_mode & 0o777 == 0o600
    stored.chmod(0o644)
    assert started().url != first and stored.stat().st_mode & 0o777 == 0o600
    stored.write_text("")
    assert started().url == started().url != first


def test_a_secret_that_cannot_be_stored_still_guards(caplog):
    (home() / "reviews").touch()
    page = visitor(server := started())
    assert [page.get(url).status_code for url in ("/", server.url)] == [403, 200]
    assert "cannot keep the review's secret" in caplog.text
