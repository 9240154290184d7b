"""The child that parses documents, and searches ZIM files."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eagle_tui.library.formats import parse, suffix_of
from eagle_tui.library.limits import UnreadableError, UnreadableNowError
from eagle_tui.library.passages import UNDER, Document, Section
from eagle_tui.library.reading import ArchiveSearch
from eagle_tui.system.child import serve
from eagle_tui.system.jobs import Job

_ARTICLES = 4


def _handle(request: Path | ArchiveSearch, _job: Job) -> Document | str:
    """A file's own fault is returned: an error ends this child, and the next is slow to start."""
    if isinstance(request, ArchiveSearch):
        return Document(list(_search_archive(request)))
    try:
        return parse(request.read_bytes(), suffix_of(request))
    except OSError as error:
        raise UnreadableNowError(f"{error.strerror}. Check the path") from error
    except UnreadableError as error:
        return str(error)


def _search_archive(request: ArchiveSearch) -> Iterator[Section]:
    """The sections of the best articles. Each heading begins with its article's title."""
    try:
        from libzim.reader import Archive
        from libzim.search import Query, Searcher
    except ModuleNotFoundError as error:
        raise UnreadableNowError(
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
        for entry in map(archive.get_entry_by_path, found):
            for section in parse(bytes(entry.get_item().content), ".html").sections:
                inner = section.heading.removeprefix(entry.title + UNDER)
                heading = entry.title if inner in ("", entry.title) else f"{entry.title}: {inner}"
                yield section._replace(heading=heading)
    except (RuntimeError, KeyError) as error:
        raise UnreadableError("it is damaged, or is no ZIM file. Download it again") from error


if __name__ == "__main__":
    # A parser's warnings quote the document, which must stay out of Eagle's log.
    warnings.simplefilter("ignore")
    serve(_handle)
