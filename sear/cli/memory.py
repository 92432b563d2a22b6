"""`sear memory`."""

import typer

app = typer.Typer(no_args_is_help=True, help="See, question and tend what SEAR has learned.")
