"""The Streamlit dashboard: `python -m dashboards DIR`.

Each part imports only those after it: `app`, `screens`, `controls`, `widgets`, `loading`.
"""
