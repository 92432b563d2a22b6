from typer.testing import CliRunner

from sear.cli import app


def sear(*arguments):
    """Run the command line in this process. An exception that escapes it fails the test."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
