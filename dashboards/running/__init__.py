"""Start studies below one folder, one after another, and tell how each stands. Nothing here knows Streamlit."""
