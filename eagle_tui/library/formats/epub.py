"""Books. Their chapters are web pages."""

import posixpath
from urllib.parse import unquote

from eagle_tui.library.formats import html
from eagle_tui.library.formats.archives import unpacked, xml
from eagle_tui.library.limits import UnreadableError
from eagle_tui.library.passages import Document, sections_of
from eagle_tui.system.files import decode


def read(data: bytes, _suffix: str) -> Document:
    parts = unpacked(data)
    index = next(xml(parts["META-INF/container.xml"]).iter("{*}rootfile")).get("full-path", "")
    package = xml(parts[index])
    links = {item.get("id"): unquote(item.get("href", "")) for item in package.iter("{*}item")}
    names = dict.fromkeys(
        posixpath.normpath(
            posixpath.join(posixpath.dirname(index), links.get(each.get("idref"), ""))
        )
        for each in package.iter("{*}itemref")
    )
    locks = xml(parts.get("META-INF/encryption.xml", b"<none/>")).iter("{*}CipherReference")
    if any(unquote(lock.get("URI", "")) in names for lock in locks):
        raise UnreadableError("it is copy-protected. Ask its seller for an open copy")
    chapters = [name for name in names if name in parts and not name.endswith((".jpg", ".png"))]
    text = "\n\n".join(html.to_markdown(decode(parts[name], "chapter")) for name in chapters)
    missing = "some chapters are missing or are pictures" * (len(chapters) < len(names))
    return Document(sections_of(text), missing)
