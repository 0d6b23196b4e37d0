import random
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from browsing import NARROW, WIDE, open_page  # noqa: F401
from satisfice.render import charts, formats
from satisfice.render.characters import harmless, width, wrap
from satisfice.render.document import (
    Bullets,
    Code,
    Details,
    Document,
    Facts,
    Figure,
    Heading,
    Paragraph,
    TextTable,
)
from satisfice.render.page import to_html
from satisfice.render.terminal import to_text

MARKUP = "</svg></style><script>alert(1)</script><img src=x onerror=alert(1)>"


def everything(text):
    series = {text: [(0.25, 1), (1, 3), (4, 30)], "flat": [(0.25, 4), (1, 4), (4, 4)]}
    figures = [
        charts.bars(text, ["checks", "model"], [(text, [1, 2], "3.00"), ("b", [0, 0], "0.00")]),
        charts.intervals(text, [(text, -1, (-3, 2), (-2, 0), "unclear")]),
        charts.lines(text, series, "x", "y", logarithmic=True, rules=[1.3]),
    ]
    parts = [Paragraph(text, "verdict"), Heading(text), Bullets([text]), Facts([(text, text)])]
    parts += [TextTable([text, "n"], [[text, "1"]]), Details(text, [Code(text)])]
    return Document(text, parts + [Figure(svg, text) for svg in figures])


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formats.money(20), "20.00"),
        (formats.money(0.0261), "0.026"),
        (formats.money(0.0998), "0.10"),
        (formats.money(-0.0), "0.00"),
        (formats.money(1234.5), "1,234.50"),
        (formats.money(3e-12), "3.00e-12"),
        (formats.money(float("nan")), "unknown"),
        (formats.signed(0.5), "+0.50"),
        (formats.percent(0.99996), ">99.9%"),
        (formats.percent(0.00001), "<0.1%"),
        (formats.percent(None), "unknown"),
        (formats.points(-0.025), "-2.5"),
        (formats.count(1, "case"), "1 case"),
        (formats.count(2000, "strategy", "strategies"), "2,000 strategies"),
        (formats.about(3812), "3,900"),
        (formats.number(999.9), "1,000"),
        (formats.interval([-1, 2]), "-1.00 to +2.00"),
        (formats.listing(["a", "b", "c"]), "a, b and c"),
    ],
)
def test_numbers(shown, expected):
    assert shown == expected


def test_control_characters_are_shown_and_not_obeyed():
    document = everything("a\x1b[2J\r\u202e\ud83d[red]")
    for shown in (to_text(document), to_html(document)):
        assert r"a\x1b[2J\r\u202e\ud83d[red]" in shown
        assert not set(shown) & set("\x1b\r\u202e\ud83d")


def test_wide_characters_keep_columns_aligned():
    rows = [["承認する", "1"], ["cafe\u0301", "22"], ["plain", "333"]]
    lines = to_text(Document("", [TextTable(["name", "n"], rows)])).split("\n")
    assert {width(line) for line in lines} == {13}


def test_any_table_fits_and_keeps_its_numbers():
    draw = random.Random(0)
    for _ in range(100):

        def words():
            return "".join(draw.choices("abcdefgh 承", k=draw.choice([0, 3, 20, 150])))

        columns = draw.randrange(2, 25)
        numbers = [f"{draw.random():.7f}" for _ in range(columns - 2)]
        table = TextTable([words() for _ in range(columns)], [[words(), words(), *numbers]], (0, 1))
        text = to_text(Document("", [table, Details(words(), [table])]))
        assert max(map(width, text.split("\n"))) <= 100
        assert all(number in text for number in numbers)


def test_wrapping_loses_no_character():
    text = "word " * 50 + "x" * 250 + " e" + "\u0301" * 300
    assert "".join(wrap(text, 30)).replace(" ", "") == text.replace(" ", "")


def test_a_chart_alone_is_well_formed():
    name = MARKUP + "\x00"
    svg = fromstring(charts.to_svg(charts.bars("t", ["a"], [(name, [1], "1")])))
    assert harmless(name) in list(svg.itertext())


@pytest.mark.parametrize("command", ["experiment", "evaluate", "plan"])
def test_an_unwritable_page_is_refused_before_any_work(cli, command):
    Path("file").touch()
    assert "cannot be written" in cli(command, "--html", "file/page.html", expect=2).stderr
    assert "is a folder" in cli(command, "--html", ".", expect=2).stderr
    assert not Path("runs").exists()


@pytest.mark.parametrize("pixels", [WIDE, NARROW])
def test_markup_stays_text_in_a_browser(open_page, pixels):  # noqa: F811
    Path("parts.html").write_text(to_html(everything(MARKUP)), "utf-8")
    page = open_page("parts.html", pixels)
    assert page.title() == page.inner_text(".verdict") == MARKUP
    assert page.locator("figure > svg").count() == 3
