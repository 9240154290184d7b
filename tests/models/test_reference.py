import pytest

from eagle_tui.errors import EagleError
from eagle_tui.models.catalogue import recommended
from eagle_tui.models.reference import HubFile, LocalFile, parse_reference

FILES = [
    "README.md",
    "m-Q4_K_M.gguf",
    "m-Q4_K.gguf",
    "m-IQ4_K.gguf",
    "mmproj-F16.gguf",
    "F16/m-F16-00001-of-00002.gguf",
    "F16/m-F16-00002-of-00002.gguf",
    "m-BF16.gguf",
]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("smollm2-135m", "smollm2-135m:q8_0"),
        (" SmolLM2-1.7B:Q4_0 ", "smollm2-1.7b:q4_0"),
        ("qwen3-4b-instruct", "qwen3-4b-instruct:q4_k_m"),
        ("qwen3-4b-instruct:q8_0", "unsloth/Qwen3-4B-Instruct-2507-GGUF:q8_0"),
        ("owner/repo", "owner/repo"),
        ("hf.co/owner/repo:Q4_K_M", "owner/repo:Q4_K_M"),
        ("owner/repo/sub/m.gguf", "owner/repo/sub/m.gguf"),
        ("https://huggingface.co/o/r/resolve/main/m.gguf?download=true", "o/r/m.gguf"),
    ],
)
def test_names(text, name):
    assert parse_reference(text).name == name
    assert parse_reference(name) == parse_reference(text)


@pytest.mark.parametrize(
    "text",
    [
        "missing.gguf",
        "models/missing.gguf",
        "/no/such/m.gguf",
        "./a/b.gguf",
        "here/sub/typo.gguf",
        "o/r/../../x.gguf",
        "hf:o/r/%2e%2e/x.gguf",
        "~nobody-at-all/m.gguf",
        "https://example.com/a/b.gguf",
        pytest.param("x" * 5000, id="long"),
    ],
)
def test_a_mistyped_path_is_never_taken_for_a_download(text, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(EagleError, match="There is no model file"):
        parse_reference(text)


def test_files_folders_and_unknown_quantizations(tiny_model):
    assert parse_reference(str(tiny_model)) == LocalFile(tiny_model)
    with pytest.raises(EagleError, match="is a folder"):
        parse_reference(str(tiny_model.parent))
    with pytest.raises(EagleError, match="Choose one of: f16"):
        parse_reference("smollm2-135m:q9")


@pytest.mark.parametrize(
    ("quantization", "expected"),
    [
        (None, ["m-Q4_K_M.gguf"]),
        ("q4_k", ["m-Q4_K.gguf"]),
        ("f16", ["F16/m-F16-00001-of-00002.gguf"]),
        ("q8_0", []),
    ],
)
def test_a_quantization_picks_exactly_its_file(quantization, expected):
    assert HubFile("o/r", quantization=quantization).matches(FILES) == expected


def test_the_recommendation_fits_in_memory():
    names = [recommended(gigabytes * 1e9).name for gigabytes in (16, 3.5, 2.5, 0.5)]
    assert names == ["smollm3-3b", "smollm2-1.7b", "smollm2-360m", "smollm2-135m"]
