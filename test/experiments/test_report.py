"""Tables keep text as text, and figures show the spread."""

import csv
import math

from rq_learning.experiments import report
from rq_learning.runs.plots import figures


def test_csv_defuses_formulas_and_leaves_numbers(tmp_path):
    path = tmp_path / "table.csv"
    report.write_csv(path, [{"name": "=1+1", "x": -1.5}, {"name": 'a,"b"\n±', "@y": " -2"}])
    with path.open(newline="", encoding="utf-8") as file:
        assert list(csv.reader(file)) == [
            ["name", "x", "'@y"],
            ["'=1+1", "-1.5", ""],
            ['a,"b"\n±', "", "' -2"],
        ]


def test_markdown_escapes_markup():
    table = report.markdown_table([{"name": "a|b\n<i>", "x": 0.123456}, {"x": 3}])
    assert table.splitlines() == [
        "| name | x |",
        "| --- | --- |",
        r"| a\|b \<i\> | 0.1235 |",
        "|  | 3 |",
    ]


def test_markdown_makes_no_links_and_leaves_units_alone():
    table = report.markdown_table([{"error_mm [mm]": "[a](b) _c_"}])
    assert table.splitlines()[::2] == ["| error_mm [mm] |", r"| [a]\(b) \_c\_ |"]


def test_spread_counts_runs_that_never_got_there():
    assert report.spread([1500, 10, math.inf], 0) == "1,500 (10 to never)"
    assert report.spread([1, 2]) == "1.5 (1.0 to 2.0)"
    assert report.spread([math.inf] * 2) == "never"


def test_the_line_is_the_median():
    _, (axes,) = figures.new_figure()
    figures.draw_spread(axes, [1, 2], [[1, 5], [2, 6], [90, 7]], "runs")
    assert axes.lines[0].get_ydata().tolist() == [2, 6]
