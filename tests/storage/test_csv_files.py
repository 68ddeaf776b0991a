import pandas as pd

from boxless.storage.csv_files import write_csv


def test_cells_read_in_a_spreadsheet_as_they_are_meant(tmp_path):
    rows = pd.DataFrame(
        {
            "name": ["=1+1", "cup"],
            "count": pd.array([100, None], "Int64"),
            "share": [-1 / 3, None],
            "flag": [True, False],
        }
    )
    write_csv(rows, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text().splitlines() == [
        "name,count,share,flag,format_version",
        "'=1+1,100,-0.333333,true,1",
        "cup,,,false,1",
    ]
