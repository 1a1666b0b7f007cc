"""Read delimited text, workbooks, the files of statistics programs, Parquet files and DataFrames.

A table takes these steps:

1. `formats` opens a file. Text files and workbooks become `lines` of cells, all still text.
2. `layout` finds the table among titles and footnotes, turns it if need be, and joins other sheets to it.
3. `table` holds the result, a `Table`. `opening` leads through these first steps.
4. `columns` decides what each column is for, gives the features their values, and doubts the wild ones.

`cells` says what a single cell means, and `numbers` reads a column of them.
"""
