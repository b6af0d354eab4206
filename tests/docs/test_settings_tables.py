import re

from docs.settings_tables import tables
from rollcast.forecasting.settings import Settings
from tests.conftest import ROOT

PAGE = (ROOT / "docs/settings.md").read_text().partition("## Settings")[2]


def test_the_page_lists_every_setting_and_no_other():
    assert set(re.findall(r"^\| `([a-z_]+)` \|", PAGE, re.MULTILINE)) == set(Settings.model_fields)


def test_the_page_says_what_the_docstrings_say():
    written = dict(re.findall(r"<!-- (settings: .*?) -->\n(.*?)\n<!-- end -->", PAGE, re.DOTALL))
    assert written == tables(), "Run: make manual"
