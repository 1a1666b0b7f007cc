"""Let the reader upload a table or choose one, and say how to read it."""

from pathlib import Path

import streamlit as st

from dashboards.running.request import Reading
from dashboards.running.workspace import MAX_UPLOAD_MEBIBYTES, UPLOADS, store_upload, tables_in
from dashboards.widgets import say, saying_why_not

LIMIT_WORDS = {
    None: "Not said",
    "limit": "the limit itself",
    "half": "half of the limit",
    "zero": "zero",
    "missing": "a gap",
}
ENCODINGS = {None: "UTF-8", "cp1252": "Windows, western (cp1252)", "utf-16": "UTF-16", "gb18030": "Chinese (GB18030)"}


def choose_table(place: Path, key: str) -> str | None:
    """Return the name of a table below the place, once there is one. The `key` tells two such choosers apart."""
    menu_key = f"{key}-file"
    left, right = st.columns(2, gap="large")
    with left:
        label = f"Upload a table: CSV, Excel, SPSS, Stata, SAS or Parquet, of up to {MAX_UPLOAD_MEBIBYTES} MB"
        upload = st.file_uploader(label, key=f"{key}-upload", max_upload_size=MAX_UPLOAD_MEBIBYTES)
        if upload is not None and upload.file_id != st.session_state.get(f"{key}-stored"):
            st.session_state[menu_key] = None  # so that a refused upload does not leave an earlier table chosen
            with saying_why_not():
                st.session_state[menu_key] = store_upload(place, upload.name, upload.getvalue())
                st.session_state[f"{key}-stored"] = upload.file_id
    with right:
        file: str | None = st.selectbox(
            "Or choose one in the dashboard's folder", tables_in(place), None, key=menu_key, persist_state="session"
        )
        say("caption", f"An upload is kept in {place / UPLOADS}. It goes nowhere else.")
    return file


def choose_reading(key: str, is_transposed: bool = False) -> Reading:
    """Ask for what looking at a file cannot tell."""
    with st.expander("If the file is misread"):
        transpose = st.checkbox(
            "Each sample is a column, and each feature a row", is_transposed, key=f"{key}-transpose"
        )
        with st.container(horizontal=True):
            sheet = st.text_input("Sheet", placeholder="the largest", key=f"{key}-sheet", width=200)
            line = st.number_input("Line of the names", 1, value=None, key=f"{key}-header", width=200)
            encoding = st.selectbox("Encoding", ENCODINGS, 0, ENCODINGS.__getitem__, f"{key}-encoding", width=240)
            codes = st.text_input("Cells that mean a gap", placeholder="-999; n.d.", key=f"{key}-gaps", width=200)
            limits = st.selectbox(
                "A cell such as <0.3 counts as", LIMIT_WORDS, 0, LIMIT_WORDS.__getitem__, f"{key}-limits", width=240
            )
    missing = tuple(code.strip() for code in codes.split(";") if code.strip())
    return Reading(transpose, sheet.strip() or None, encoding, line, missing, limits)
