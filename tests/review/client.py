from pathlib import Path

from starlette.testclient import TestClient

from sear.review.routes import application
from sear.review.session import Session


class Client(TestClient):
    """A program that has the secret of a review which has just started."""

    def __init__(self, folder="out", **options):
        self.session = Session(Path(folder), **options)
        headers = {"authorization": "Bearer sesame"}
        super().__init__(application(self.session, "sesame"), "http://127.0.0.1:8000", headers=headers)
