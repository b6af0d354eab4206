import html

import pytest
from markdown_it import MarkdownIt

from rollcast.tasks.artifacts import as_text


@pytest.mark.parametrize(
    "name", ["<b>x</b>", "=1+1", "[a](http://b.c)", "![](x)", "a|b", "`c` *d* _e_", "# f", "&lt;\\"]
)
def test_users_text_is_shown_as_it_is_in_a_markdown_table(name):
    page = MarkdownIt().enable("table").render(f"| a |\n|---|\n| {as_text(name)} |")
    assert f"<td>{html.escape(name)}</td>" in page
