"""The ZIP archives that office files and books are."""

from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from eagle_tui.library import limits

_PARSER = etree.XMLParser(
    resolve_entities=False, huge_tree=True, remove_comments=True, remove_pis=True
)


def unpacked(data: bytes) -> dict[str, bytes]:
    with ZipFile(BytesIO(data)) as archive:
        parts = archive.infolist()
        size = sum(part.file_size for part in parts)
        limits.require_within(size, limits.UNPACKED_BYTES, "bytes when unpacked")
        if any(part.flag_bits & 1 for part in parts):
            raise limits.UnreadableError(limits.ENCRYPTED)
        # Asked for the stated size, zipfile unpacks no more than that.
        return {part.filename: archive.open(part).read(part.file_size) for part in parts}


def packed(parts: dict[str, bytes]) -> bytes:
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def xml(data: bytes) -> etree._Element:
    return etree.fromstring(data, _PARSER)
