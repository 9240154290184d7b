import pytest

from eagle_tui.errors import EagleError
from eagle_tui.text_files import read_text_file


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_encodings_are_refused_with_or_without_their_mark(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("Hello", encoding)
    with pytest.raises(EagleError, match=r"a\.txt is not UTF-8 text.*Save it as UTF-8"):
        read_text_file(tmp_path / "a.txt", "file", 100)


@pytest.mark.parametrize("name", ["a\0b", "a" * 5000], ids=["NUL", "long"])
def test_a_name_that_no_file_can_have(tmp_path, name):
    with pytest.raises(EagleError, match="Cannot read the file"):
        read_text_file(tmp_path / name, "file", 100)
