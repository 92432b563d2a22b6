import csv
import html
import io

import pytest
from markdown_it import MarkdownIt

from sear.bench.tables import Table, as_csv


@pytest.mark.parametrize(
    "name", ["=2+5", "<img src=x>", "__init__", "_a_ *b*", "[a](b) `c`", "a|b\\", "&amp; ~~a~~", "low_haze"]
)
def test_a_name_is_text_in_markdown(name):
    text = Table(["Set", "Photos"], [[[name, 1]]], [f"Resampled: {name}."]).markdown()
    page, shown = MarkdownIt().enable(["table", "strikethrough"]).render(text), html.escape(name, quote=False)
    assert f"<td>{shown}</td>" in page and f"<p>Resampled: {shown}.</p>" in page


def test_a_name_is_text_in_csv_and_a_number_is_a_number():
    names = ["=2+5", "+1", "-1+1", "@SUM(A1)", "\t=1", " =1"]
    rows = list(csv.reader(io.StringIO(as_csv({"set": name, "gain": -0.5} for name in [*names, "a=b"]))))
    assert rows[1:] == [[f"'{name}", "-0.5"] for name in names] + [["a=b", "-0.5"]]
