"""What MkDocs needs beside the pages. `python docs/hooks.py` writes glossary.md anew."""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files, InclusionLevel

from study.reporting.glossary import TERMS_BY_SUBJECT

ROOT = Path(__file__).parents[1]
GLOSSARY = ROOT / "docs/glossary.md"
LINK_OUT_OF_DOCS = re.compile(r"\]\(\.\./((?:examples|deploy|cluster\.yaml)[^)]*)\)")


def glossary() -> str:
    """The terms that the dashboard and the report explain, as a page."""
    lines = ["# Glossary", "", "[Concepts](concepts.md) tells how these fit together."]
    for subject, terms in TERMS_BY_SUBJECT.items():
        lines += ["", f"## {subject}", "", "| term | meaning |", "|---|---|"]
        lines += [f"| {term.name} | {term.meaning} |" for term in terms]
    return "\n".join([*lines, ""])


def on_files(files: Files, config: Any) -> Files:
    """Add a page for each example that the manual links to, since the built site has no repository around it."""
    pages = [page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md")]
    for name in sorted({name for text in pages for name in LINK_OUT_OF_DOCS.findall(text)}):
        content = _as_page(name)
        files.append(File.generated(config, _page_of(name), content=content, inclusion=InclusionLevel.NOT_IN_NAV))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Point those links at those pages."""
    return LINK_OUT_OF_DOCS.sub(lambda link: f"]({_page_of(link.group(1))})", markdown)


def _page_of(name: str) -> str:
    return f"files/{name}.md"


def _as_page(name: str) -> str:
    path = ROOT / name
    sources = sorted([*path.glob("*.yaml"), *path.glob("*.py")]) if path.is_dir() else [path]
    parts = [f"# {name}"]
    for source in sources:
        heading = f"## {source.name}\n\n" if path.is_dir() else ""
        parts.append(f"{heading}```{source.suffix.lstrip('.')}\n{source.read_text(encoding='utf-8')}```")
    return "\n\n".join(parts)


if __name__ == "__main__":
    GLOSSARY.write_text(glossary(), encoding="utf-8")
