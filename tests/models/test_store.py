import json

import pytest

from eagle_tui.errors import EagleError
from eagle_tui.models import store
from eagle_tui.models.reference import LocalFile, parse_reference


def install(name, size):
    reference = parse_reference(name)
    reference.target.parent.mkdir(parents=True, exist_ok=True)
    reference.target.write_bytes(bytes(size))
    return store.ModelFile(reference, reference.target)


def test_the_default_is_the_last_used_while_it_exists_and_else_the_largest(tiny_model):
    assert store.default_model() is None
    large, small = install("smollm2-360m", 9), install("smollm2-135m", 3)
    assert store.default_model() == large
    store.remember(small)
    assert store.default_model() == small
    store.remember(store.ModelFile(LocalFile(tiny_model), tiny_model))
    assert store.default_model().path == tiny_model
    tiny_model.unlink()
    assert store.default_model() == large


def test_version_1_of_the_state_file_opens(home):
    install("smollm2-360m", 9)
    small = install("smollm2-135m", 3)
    (home / "state.json").write_text('{"version": 1, "model": "smollm2-135m:q8_0"}')
    assert store.default_model() == small


ODD_NAMES = [3, [], "", "\0", "~\0", "~\ud800", "\ud800", "a" * 999, "a" * 999 + "/b", "a/b:\0"]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"[]",
        b"[" * 100_000,
        b'{"model":' * 100_000,
        b"\xff\xfe\0",
        b"9" * 5000,
        b'{"version": "one"}',
        *(json.dumps({"version": 1, "model": name}).encode() for name in ODD_NAMES),
    ],
    ids=lambda content: repr(content[-16:]),
)
def test_a_damaged_state_file_is_harmless_and_is_replaced(home, content):
    large, small = install("smollm2-360m", 9), install("smollm2-135m", 3)
    (home / "state.json").write_bytes(content)
    assert store.default_model() == large
    store.remember(small)
    assert store.default_model() == small


def test_a_newer_state_file_is_not_overwritten(home):
    model = install("smollm2-135m", 3)
    (home / "state.json").write_text('{"version": 2}')
    store.remember(model)
    assert (home / "state.json").read_text() == '{"version": 2}'


def test_removal_takes_one_quantization_and_never_the_users_own_file(tiny_model):
    kept, removed = install("smollm2-135m:f16", 9), install("smollm2-135m", 3)
    assert store.remove(removed.reference) == 3
    assert store.installed_models() == [kept]
    with pytest.raises(EagleError, match="not on disk"):
        store.remove(removed.reference)
    with pytest.raises(EagleError, match="only its own downloads"):
        store.remove(LocalFile(tiny_model))
    assert tiny_model.exists()
