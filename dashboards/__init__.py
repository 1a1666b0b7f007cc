"""The Streamlit dashboard: `python -m dashboards DIR`."""
