import html

import pytest
from markdown_it import MarkdownIt
from prefect.client.schemas.actions import ArtifactCreate

from rollcast.tasks.artifacts import as_text, key_of


@pytest.mark.parametrize(
    "name", ["<b>x</b>", "=1+1", "[a](http://b.c)", "![](x)", "a|b", "`c` *d* _e_", "# f", "&lt;\\"]
)
def test_users_text_is_shown_as_it_is_in_a_markdown_table(name):
    page = MarkdownIt().enable("table").render(f"| a |\n|---|\n| {as_text(name)} |")
    assert f"<td>{html.escape(name)}</td>" in page


def test_projects_in_any_script_get_keys_of_their_own_that_prefect_accepts():
    names = ["sales", "продажи", "выручка", "売上", "売上 2", "収益 2", "café", "cafè"]
    keys = [ArtifactCreate(key=f"{key_of(name)}-links").key for name in names]
    assert len(set(keys)) == len(names)
    assert keys[0] == "sales-links"
