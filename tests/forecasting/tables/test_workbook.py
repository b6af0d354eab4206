import pandas as pd

from tests.forecasting.ingest.tables import rows, shops


def test_sheet_is_chosen_by_name_where_several_hold_data(read, refusal, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Draft figures"]}).to_excel(book, sheet_name="About", index=False)
        shops().to_excel(book, sheet_name="Sales", index=False)
    assert len(read(path).panel) == len(read(path, decimal="comma").panel) == 3
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as book:
        shops(names=["a", "b"]).to_excel(book, sheet_name="Costs", index=False)
    assert "--sheet: 'About', 'Sales', 'Costs'" in refusal(path)
    assert len(read(path, sheet="costs").panel) == 2


def test_workbook_tells_numbers_from_text_and_errors(read, refusal, workbook):
    def book(last):
        return workbook(["month", "n"], ["2020-01", 987], ["2020-02", last])

    assert rows(read(book(1.234))) == [[987, 1.234]]
    assert "--decimal" in refusal(book("1.234"))
    assert "row 3: '#REF!'" in refusal(book("#REF!"))


def test_cells_beside_and_far_from_the_table_are_not_data(read, refusal, workbook):
    cells = [["month", "n"], ["2020-01", 5, None, "Sum", 18], ["2020-02", 6], ["2020-03", 7]]
    assert rows(read(workbook(*cells, stray="Z50000"))) == [[5, 6, 7]]
    assert "stray cells" in refusal(workbook(*cells, stray="XFD1048576"))
