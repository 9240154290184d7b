import json
import math
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from eagle_tui.errors import SettingError
from eagle_tui.history.store import History
from eagle_tui.server.bodies import ChatBody, parse
from eagle_tui.server.errors import ApiError
from eagle_tui.settings.kinds import KINDS, convert
from eagle_tui.settings.schema import AnswerSettings
from tests.support.conversations import chain, saved


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [
        ("seed", " +1_000 ", 1000),
        ("seed", np.uint32(7), 7),
        ("seed", 2**32 - 2, 2**32 - 2),
        ("temperature", ".5", 0.5),
        ("temperature", 100, 100.0),
        ("temperature", np.float32(0.7), 0.7),
        ("top_p", Decimal("0.9"), 0.9),
        ("score_max", "4", 4),
        ("thinking", " Off", False),
        ("thinking", np.True_, True),
        ("offline", "yes", True),
        ("private", 0, False),
        ("system", np.str_("a\0b"), "a\0b"),
        ("model", "\udcff.gguf", "\udcff.gguf"),
    ],
)
def test_values_as_people_write_them(name, written, value):
    assert (converted := convert(name, written), type(converted)) == (value, type(value))


@pytest.mark.parametrize("name", KINDS)
def test_every_setting_takes_its_default_and_refuses_nonsense(name):
    if (default := KINDS[name].default) is not None:
        assert convert(name, default) == default
    nested = []
    for _ in range(5000):
        nested = [nested]
    for value in (math.nan, math.inf, -1, -(10**30), 10**5000, "9" * 1_000_001, nested, None):
        with pytest.raises(SettingError, match=f"{name} must be"):
            convert(name, value)


@pytest.mark.parametrize(
    ("name", "highest"), [("temperature", 100), ("top_p", 1), ("max_tokens", 1 << 22)]
)
def test_the_server_has_the_same_ranges(name, highest):
    def sent(value):
        return getattr(parse(json.dumps({"messages": [], name: value}).encode(), ChatBody), name)

    assert sent(highest) == convert(name, highest) == highest
    with pytest.raises(ApiError, match=name):
        sent(highest + 1)
    with pytest.raises(SettingError, match=name):
        convert(name, highest + 1)


def test_stored_settings_open_whatever_the_ranges_are_today():
    conversation = chain(("Q", "A"))
    answer = conversation.path()[0].shown
    answer.settings = AnswerSettings(top_k=-1, max_tokens=0, temperature=500.0)
    answer.candidate = replace(answer.candidate, temperature=500.0)
    assert History().open(saved(conversation).id).path()[0].shown.settings == answer.settings
