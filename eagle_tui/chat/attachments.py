"""Text files that go with a question."""

import os
from collections.abc import Sequence
from pathlib import Path

from eagle_tui.errors import EagleError
from eagle_tui.messages import Attachment
from eagle_tui.settings.schema import MAX_MESSAGE_CHARACTERS
from eagle_tui.text import printable
from eagle_tui.text_files import read_text_file

MAX_ATTACHMENTS = 20


def read_attachment(path: Path, others: Sequence[Attachment]) -> Attachment:
    if len(others) >= MAX_ATTACHMENTS:
        raise EagleError(f"A question can have {MAX_ATTACHMENTS} files. Send these first.")
    if not os.path.isfile(path):  # reading a pipe or a device might never end
        raise EagleError(f"{path} is not a file. Check the path.")
    room = MAX_MESSAGE_CHARACTERS - sum(len(other.text) for other in others)
    text = read_text_file(path, "file", room)
    if not text.strip():
        raise EagleError(f"{path} holds no text. Choose a UTF-8 text file.")
    return Attachment(printable(path.name), text)
