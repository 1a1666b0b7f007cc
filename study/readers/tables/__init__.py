"""Read CSV files, workbooks and Parquet files."""
