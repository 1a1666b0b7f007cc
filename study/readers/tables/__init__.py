"""Read delimited text, workbooks, Parquet files and DataFrames.

A table takes these steps, each in a module of its own:

1. `files` and `delimited` turn a file into lines of cells, all still text.
2. `layout` finds the table among titles and footnotes, and `header` tells whether its first line names the columns.
3. `table` holds the result, a `Table`.
4. `roles` decides what each column is for, and `id_columns` spots those that only name or date the rows.
5. `column_types` gives the features their values, with `numbers` for one column and `decimal_marks` across columns.
"""
