import sys
from types import SimpleNamespace

import psutil
import pytest

from eagle_tui.models.listing import list_models
from gguf_bridge import host

FITS, TIGHT, TOO_BIG = "fits in memory", "tight on memory", "too big for memory"


@pytest.mark.parametrize(
    ("platform", "available", "total", "swap", "best", "fit_of_largest"),
    [
        ("darwin", 2, 16, 0, "smollm3-3b:q4_k_m", FITS),
        ("linux", 3.5, 16, 0, "smollm2-1.7b:q4_k_m", TIGHT),
        ("linux", 2, 16, 0, "smollm2-135m:q8_0", TOO_BIG),
        ("linux", 2, 3.5, 16, "smollm2-1.7b:q4_k_m", TIGHT),
    ],
)
def test_the_recommendation_and_the_fit_go_by_the_loaders_rule(
    monkeypatch, platform, available, total, swap, best, fit_of_largest
):
    memory = SimpleNamespace(available=available * 10**9, total=total * 10**9)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(free=swap * 10**9))
    monkeypatch.setattr(host, "_control_groups", lambda _root: [])
    monkeypatch.setattr(sys, "platform", platform)
    rows = list_models()
    assert [row.name for row in rows if row.is_recommended] == [best]
    assert rows[0].fit == fit_of_largest
    assert (rows[0].size > host.free_memory()) == (fit_of_largest == TOO_BIG)
