from sear.cli import app

app(prog_name="sear")
