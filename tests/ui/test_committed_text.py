import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events
from textual._xterm_parser import XTermParser

from eagle_tui.ui import committed_text, safe_paste


def parsed(*chunks):
    safe_paste.install()
    parser = XTermParser()
    received = [event for chunk in chunks for event in parser.feed(chunk)]
    return [e.text if isinstance(e, events.Paste) else e.key for e in received]


def report(text, key=32):
    return f"\x1b[{key};;{':'.join(str(ord(character)) for character in text)}u"


@given(
    st.text("今天气好é\u3000\u200d👍a ", min_size=2, max_size=40),
    st.sampled_from([0, 13, 32]),
    st.data(),
)
def test_committed_text_arrives_whole_however_the_input_is_chunked(text, key, data):
    sent = f"\x1b[1;5A{report(text, key)}\x1b[97;;97u{report('好', key)}\x1b[13ub"
    edges = [0, *sorted(data.draw(st.sets(st.integers(1, len(sent) - 1)))), len(sent)]
    chunks = [sent[start:end] for start, end in itertools.pairwise(edges)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(committed_text, "ESCAPE_DELAY", 60)
        assert parsed(*chunks) == ["ctrl+up", text, "a", "好", "enter", "b"]


def test_long_text_arrives_and_what_is_not_text_does_no_harm():
    assert parsed(report("今天天气好" * 2000)) == ["今天天气好" * 2000]
    assert parsed("\x1b[0;;27:55296:1114112:" + "9" * 5000 + "u") == ["␛\ufffd\ufffd\ufffd"]


def test_digits_typed_after_alt_and_a_bracket_are_not_held(monkeypatch):
    monkeypatch.setattr(committed_text, "ESCAPE_DELAY", -1)
    commits = committed_text.CommitFilter()
    assert [commits.filter(chunk) for chunk in ("\x1b[", "12")] == ["\x1b[", "12"]
