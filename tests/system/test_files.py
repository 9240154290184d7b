import pytest

from eagle_tui.errors import EagleError
from eagle_tui.system.files import read_text_file, write_whole


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Hello\nZoë", each) for each in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32-le")),
        ("The rent is £950,\nor €1,100 at the café.", "cp1252"),
        ("Ключи лежат под ковриком у двери.", "cp1251"),  # noqa: RUF001
        ("鍵は玄関のマットの下にあります。", "cp932"),
        ("\x1b[31mfailed\x1b[0m\n", "utf-8"),
        ("a" * 300_000 + "é", "utf-8"),
    ],
    ids=lambda value: value[:9].encode("unicode_escape").decode(),
)
def test_text_is_read_as_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_text(text, encoding, newline="\r\n")
    assert read_text_file(tmp_path / "a.txt", "file", 400_000) == text


@pytest.mark.parametrize("data", [b"a\0b", b"\xff\xfe\0", bytes(range(256))], ids=len)
def test_other_bytes_are_refused(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(EagleError, match=r"a\.txt is not text.*UTF-8"):
        read_text_file(tmp_path / "a.txt", "file", 1000)


def test_a_long_file_is_over_the_limit_wherever_its_reading_stops(tmp_path):
    (tmp_path / "a.txt").write_text("龜" * 100_000, "utf-8")
    with pytest.raises(EagleError, match="over the limit"):
        read_text_file(tmp_path / "a.txt", "file", 100)


def test_a_written_file_is_its_owners_alone(tmp_path):
    write_whole(tmp_path / "a.txt", "private")
    assert (tmp_path / "a.txt").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["a\0b", "a" * 5000], ids=["NUL", "long"])
def test_a_name_that_no_file_can_have(tmp_path, name):
    with pytest.raises(EagleError, match="Cannot read the file"):
        read_text_file(tmp_path / name, "file", 100)
