import pytest

from gguf_bridge.devices import Gpu
from gguf_bridge.errors import OutOfMemoryError
from gguf_bridge.gguf_file import GGUFFile
from gguf_bridge.placement import Placement, estimate
from tests.support.tiny_models import write_tiny_model


def card(megabytes, shares_memory=False):
    return Gpu("CUDA", "a card", (600 + megabytes) * 10**6, shares_memory)


# At 4,096 tokens, the head takes 30 MB, and each of 30 layers 3.8 MB and 3.1 MB of cache.
# On a GPU, each also keeps 1.2 MB of its output.
@pytest.mark.parametrize(
    ("gpus", "asked", "host_megabytes", "expected"),
    [
        ([], None, 1000, Placement(4096, 0)),
        ([], 20, 1000, Placement(4096, 0)),
        ([card(1000)], None, 10, Placement(4096, 31)),
        ([card(100)], None, 1000, Placement(4096, 9)),
        ([card(50), card(50)], None, 1000, Placement(4096, 9)),
        ([card(-300)], None, 1000, Placement(4096, 0)),
        ([card(100)], 9999, 1000, Placement(4096, 31)),
        ([card(100)], None, 110, Placement(2048, 11)),
        ([card(1000, shares_memory=True)], None, 200, Placement(2048, 31)),
    ],
)
def test_layers_and_window_fit_what_is_free(smollm, gpus, asked, host_megabytes, expected):
    assert estimate(GGUFFile(smollm()), 4096, asked, gpus, host_megabytes * 1e6) == expected


def test_head_counts_given_for_each_layer_are_counted(tmp_path):
    file = GGUFFile(write_tiny_model(tmp_path / "m.gguf", "lfm2"))
    cache = 1024 * 2 * 2 * 32 * 4  # tokens, attending layers, heads, their size, two halves
    assert estimate(file, 2048, None, [], file.weight_bytes + cache).window == 1024
    with pytest.raises(OutOfMemoryError):
        estimate(file, 2048, None, [], file.weight_bytes + cache - 1)


def test_retries_give_up_layers_and_then_the_window():
    tries = [Placement(3000, 5)]
    while smaller := tries[-1].smaller():
        tries.append(smaller)
    assert [(each.gpu_layers, each.window) for each in tries] == [
        *((layers, 3000) for layers in (5, 3, 2, 1, 0)),
        (0, 1500),
        (0, 1024),
    ]
