"""The manual's links lead somewhere, and the README leads to every page."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))


def prose_of(page: Path) -> str:
    """The page without its fenced blocks, where `#` begins a comment and not a heading."""
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> set[str]:
    """The anchors that GitHub gives the headings. It numbers a heading that repeats."""
    headings = re.findall(r"^#+ +(.*?) *$", prose_of(page), re.MULTILINE)
    titles = (re.sub(r"\]\([^)]*\)", "", heading).lower() for heading in headings)
    counts = Counter(re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles)
    return {f"{anchor}-{n}" if n else anchor for anchor, count in counts.items() for n in range(count)}


def links_of(page: Path) -> list[tuple[str, Path, str]]:
    """Each relative link or image: as it is written, its file, and its anchor."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    written = re.findall(r"\]\(([^)\s]+)", prose) + re.findall(r"^\[[^\]]+\]: +(\S+)", prose, re.MULTILINE)
    urls = [(link, urlsplit(link)) for link in written]
    return [
        (link, (page.parent / unquote(url.path)).resolve() if url.path else page, unquote(url.fragment))
        for link, url in urls
        if not url.scheme
    ]


def test_every_relative_link_leads_to_a_file_and_a_heading() -> None:
    broken = [
        f"{page.relative_to(ROOT)}: {link}"
        for page in [README, ROOT / "CHANGELOG.md", *PAGES]
        for link, file, anchor in links_of(page)
        if not (file.is_relative_to(ROOT) and file.exists())
        or (anchor and file.suffix == ".md" and anchor not in anchors_of(file))
    ]
    assert not broken, "\n".join(["these links lead nowhere:", *broken])


def test_the_readme_links_to_every_page() -> None:
    linked = {file for _, file, _ in links_of(README)}
    missing = [str(page.relative_to(ROOT)) for page in PAGES if page not in linked]
    assert PAGES and not missing, "\n".join(["the README does not link to:", *missing])
