from benchmarks import harness


def test_filling_an_empty_place_twice_leaves_the_rest_of_the_page(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "ROOT", tmp_path)
    (page := tmp_path / "docs/page.md").parent.mkdir()
    layout = "<!-- speed -->\n{}<!-- end -->\n\n## Size\n\n<!-- size -->\n<!-- end -->\n"
    page.write_text(layout.format(""))
    for table in ("| 1 |", "| 2 |"):
        harness.put_in_docs(speed=table)
        assert page.read_text() == layout.format(f"{table}\n")
