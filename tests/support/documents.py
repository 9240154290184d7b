"""Small documents of each format."""

import docx
from libzim.writer import Creator, Hint, Item, StringProvider
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, NumberObject


def _dictionary(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{k}"): NameObject(v) if isinstance(v, str) else v
            for k, v in entries.items()
        }
    )


def _stream(data, **entries):
    stream = DecodedStreamObject()
    stream.set_data(data)
    stream.update(_dictionary(**entries))
    return stream


def write_pdf(path, *pages, password=None):
    """A page that is None has only a picture."""
    writer, one = PdfWriter(), NumberObject(1)
    for text in pages:
        page = writer.add_blank_page(600, 800)
        if text is None:
            form = {"ColorSpace": "/DeviceGray", "BitsPerComponent": NumberObject(8)}
            picture = _stream(b"\0", Subtype="/Image", Width=one, Height=one, **form)
            pictures = _dictionary(P=writer._add_object(picture))
            resources, drawing = _dictionary(XObject=pictures), "600 0 0 800 0 0 cm /P Do"
        else:
            font = _dictionary(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
            resources = _dictionary(Font=_dictionary(F=font))
            drawing = f"BT /F 12 Tf 50 700 Td ({text}) Tj ET"
        page[NameObject("/Resources")] = resources
        page.replace_contents(_stream(drawing.encode()))
    if password:
        writer.encrypt(password, algorithm="AES-128")
    writer.write(path)
    return path


def write_docx(path, heading, text):
    document = docx.Document()
    document.add_heading(heading)
    document.add_paragraph(text)
    document.add_table(1, 2).rows[0].cells[1].text = "a cell"
    document.save(path)
    return path


class _Article(Item):
    def __init__(self, title, text):
        super().__init__()
        self.title, self.text = title, text

    def get_path(self):
        return self.title

    def get_title(self):
        return self.title

    def get_mimetype(self):
        return "text/html"

    def get_contentprovider(self):
        return StringProvider(f"<html><body><h1>{self.title}</h1><p>{self.text}</p></body></html>")

    def get_hints(self):
        return {Hint.FRONT_ARTICLE: True}


def write_zim(path, **articles):
    with Creator(str(path)).config_indexing(True, "eng") as creator:
        for title, text in articles.items():
            creator.add_item(_Article(title, text))
    return path
