"""The Streamlit dashboard: `python -m dashboards DIR`.

`app` draws the frame and the navigation, and each page is a module of `screens`. They are built from `controls`,
`following` and `widgets`, and `address` keeps the reader's choices. `running` starts and watches studies, and knows
nothing of Streamlit. pyproject.toml lists the layers.
"""
