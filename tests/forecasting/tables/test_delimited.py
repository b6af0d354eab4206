import pytest

from tests.forecasting.ingest.tables import CLEAN, rows


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", ", ").replace("2020-01", '"2020-01"'),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "   "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Sales by shop,,\nFrom,2020-01-01,\nTo,2020-02-29,\nRows,4,\n\n" + CLEAN,
        "Where,When,\n" + CLEAN,
        CLEAN.replace("sales\n", "sales\n,(month),(GBP)\n"),
        CLEAN.replace("6\n", "6\n   \n,,\nshop,month,sales\n"),
        CLEAN + "Total,,26\nPrinted by accounts\n",
        CLEAN + ",,26\n",
        CLEAN.replace("sales\n", "sales,remark\n").replace("6\n", "6,fine\n"),
    ],
)
def test_clutter_around_the_table_changes_nothing(read, text):
    ingested = read(text)
    assert ingested.panel.fingerprint() == read(CLEAN).panel.fingerprint()
    assert ingested.value_name == "sales"


def test_table_without_a_header_keeps_its_first_row(read):
    assert rows(read("2020-01,5\n2020-02,6\n")) == [[5, 6]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        (CLEAN.replace("6\n", "6,500\n"), "line 3 has 4 fields"),
        (CLEAN.replace("York,2020-02", '"York,2020-02'), "not closed"),
        (CLEAN.replace("York,2020-02,6", '"Yo\nrk",2020-02,6\n\nYork,2020-03,x'), "line 6"),
        (bytes(range(256)) * 4, "--encoding"),
    ],
)
def test_broken_text_is_refused(refusal, content, expected):
    assert expected in refusal(content)


@pytest.mark.parametrize("name", ["\u22123", "Zoë", "47 \u2103", "\x1b[1mé", "€"])
def test_short_utf8_text_is_not_taken_for_another_encoding(read, name):
    assert name in read(CLEAN.replace("York", name)).panel.keys["shop"].tolist()


def test_named_encoding_is_used(read, refusal):
    content = CLEAN.replace("York", "Тверь").encode("cp1251")
    assert read(content, encoding="cp1251").panel.keys["shop"].tolist() == ["Bath", "Тверь"]
    assert "not utf-8" in refusal(content, encoding="utf-8")


def test_title_does_not_split_a_bare_column(read):
    assert rows(read("Monthly sales\n" + "5\n" * 12)) == [[5] * 12]


def test_comment_mark_before_a_header_is_not_a_column(read):
    assert read("# month sales\n2020-01 5\n2020-02 6\n").value_name == "sales"
