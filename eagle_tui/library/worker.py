"""The child that parses documents, and searches ZIM files."""

import logging
from pathlib import Path
from typing import Any

from eagle_tui.child import serve
from eagle_tui.jobs import Job
from eagle_tui.library.formats import html_sections, read_sections
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import Section
from eagle_tui.library.reading import ArchiveSearch

_ARTICLES = 4


def _handle(request: Path | ArchiveSearch, _job: Job) -> list[Section]:
    return read_sections(request) if isinstance(request, Path) else _search_archive(request)


def _search_archive(request: ArchiveSearch) -> list[Section]:
    """The sections of the best articles. Each heading begins with its article's title."""
    try:
        from libzim.reader import Archive
        from libzim.search import Query, Searcher
    except ModuleNotFoundError as error:
        raise UnreadableError(
            "ZIM files need the extra `zim`. In a clone of Eagle, run: uv tool install '.[zim]'"
        ) from error
    try:
        archive = Archive(request.path)
        if not archive.has_fulltext_index:
            raise UnreadableError("it has no search index. Download an edition that has one")

        def search(*words: str) -> Any:
            return Searcher(archive).search(Query().set_query(" ".join(words)))

        counts = {word: search(word).getEstimatedMatches() for word in request.words}
        words, found = sorted(filter(counts.get, counts), key=counts.__getitem__), list[str]()
        while words and not found:  # an article must hold every word, so the commonest give way
            found = list(search(*words).getResults(0, _ARTICLES))
            words.pop()
        return [
            Section(
                text, entry.title if heading in ("", entry.title) else f"{entry.title}: {heading}"
            )
            for entry in map(archive.get_entry_by_path, found)
            for text, heading, _ in html_sections(bytes(entry.get_item().content))
        ]
    except (RuntimeError, KeyError) as error:
        raise UnreadableError("it is damaged, or is no ZIM file. Download it again") from error


if __name__ == "__main__":
    # A parser's warnings quote the document, which must stay out of Eagle's log.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    serve(_handle)
