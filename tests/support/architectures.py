"""The settings and the tensors that llama.cpp wants of each architecture, at a tiny size."""

import numpy as np

HEADS, LAYERS, HIDDEN, EXPERTS, STATE, PER_LAYER = 2, 4, 96, 4, 16, 8
_EVERY_OTHER = {"attention.head_count_kv": [0, HEADS] * (LAYERS // 2)}
_WINDOW = {"attention.sliding_window": 16}
# Of four, only the least likely is left out, so that rounding cannot change much by its choice.
_EXPERTS = {"expert_count": EXPERTS, "expert_used_count": 3, "expert_feed_forward_length": HIDDEN}
_ALWAYS_TIED = ("gemma2", "lfm2")


def settings(architecture, width):
    head = width // HEADS
    states = {"ssm.conv_kernel": 4, "ssm.state_size": STATE, "ssm.group_count": 1}
    common = {
        "block_count": LAYERS,
        "context_length": 2048,
        "embedding_length": width,
        "feed_forward_length": HIDDEN,
        "attention.head_count": HEADS,
        "attention.head_count_kv": HEADS,
        "attention.layer_norm_rms_epsilon": 1e-5,
    }
    return common | {
        "gemma2": _WINDOW | {"final_logit_softcapping": 3.0},
        "gemma3": _WINDOW | {"attention.sliding_window_pattern": 2},
        "gemma4": _WINDOW
        | {
            "final_logit_softcapping": 3.0,
            "attention.sliding_window_pattern": [True, False] * (LAYERS // 2),
            "attention.shared_kv_layers": 2,
            "attention.key_length_swa": head,
            "attention.value_length_swa": head,
            "embedding_length_per_layer_input": PER_LAYER,
        },
        "gpt-oss": _WINDOW | _EXPERTS,
        "granite": {"logit_scale": 4.0},
        "granitehybrid": _EVERY_OTHER
        | _EXPERTS
        | states
        | {"logit_scale": 4.0, "ssm.inner_size": 2 * width, "ssm.time_step_rank": 4},
        "lfm2": _EVERY_OTHER | {"shortconv.l_cache": 3},
        "qwen35": states
        | {
            "full_attention_interval": 2,
            "rope.dimension_sections": [6, 5, 5, 0],
            "ssm.inner_size": 2 * STATE,
            "ssm.time_step_rank": 2,
        },
        "qwen3moe": _EXPERTS,
    }.get(architecture, {})


class Weights:
    """Seeded. A name without a suffix is a weight."""

    def __init__(self, architecture, width):
        self._architecture, self._width = architecture, width
        self._random = np.random.default_rng(0)

    def tensors(self, vocabulary_size, *, tied):
        architecture, width = self._architecture, self._width
        tensors = {"token_embd": self._matrix(vocabulary_size, width, gain=3)}
        for layer in range(LAYERS):
            block = self._feed_forward() | self._mixer(layer) | self._extras()
            tensors |= {f"blk.{layer}.{name}": tensor for name, tensor in block.items()}
        tensors["token_embd_norm" if architecture == "lfm2" else "output_norm"] = self._norm(width)
        if architecture == "qwen2":
            tensors["output.bias"] = 20 * self._bias(vocabulary_size)
        if architecture == "gemma4":
            tensors["rope_freqs"] = self._norm(width // HEADS // 2)
            tensors["per_layer_token_embd"] = self._matrix(vocabulary_size, PER_LAYER * LAYERS)
            tensors["per_layer_model_proj"] = self._matrix(PER_LAYER * LAYERS, width)
            tensors["per_layer_proj_norm"] = self._norm(PER_LAYER)
        # Last, so that a split model has it in a later part than the embeddings.
        if not (tied or architecture in _ALWAYS_TIED):
            tensors["output"] = self._matrix(vocabulary_size, width, gain=3)
        bare = (".bias", "ssm_a", "ssm_d")
        return {n if n.endswith(bare) else f"{n}.weight": t for n, t in tensors.items()}

    def _feed_forward(self):
        architecture, width = self._architecture, self._width
        second = "post_attention_norm" if architecture in ("gpt-oss", "qwen35") else "ffn_norm"
        block = {"attn_norm": self._norm(width), second: self._norm(width)}
        shapes = {"gate": (HIDDEN, width), "up": (HIDDEN, width), "down": (width, HIDDEN)}
        if architecture == "phi3":
            shapes = {"up": (2 * HIDDEN, width), "down": (width, HIDDEN)}
        if "expert_count" not in settings(architecture, width):
            return block | {f"ffn_{name}": self._matrix(*shape) for name, shape in shapes.items()}
        block["ffn_gate_inp"] = self._matrix(EXPERTS, width, gain=6)
        for name, shape in shapes.items():
            block[f"ffn_{name}_exps"] = self._matrix(EXPERTS, *shape)
            if architecture == "gpt-oss":
                block[f"ffn_{name}_exps.bias"] = self._bias(EXPERTS, shape[0])
        return block

    def _mixer(self, layer):
        architecture, width, matrix = self._architecture, self._width, self._matrix
        if layer % 2 == 0 and architecture == "lfm2":
            return {
                "shortconv.conv": matrix(width, 3),
                "shortconv.in_proj": matrix(3 * width, width),
                "shortconv.out_proj": matrix(width, width),
            }
        if layer % 2 == 0 and architecture == "granitehybrid":  # Mamba-2
            return {
                "ssm_in": matrix(4 * width + 2 * STATE + 4, width),
                "ssm_conv1d": matrix(2 * width + 2 * STATE, 4),
                "ssm_conv1d.bias": self._bias(2 * width + 2 * STATE),
                "ssm_dt.bias": self._bias(4),
                "ssm_a": -0.1 * self._norm(4, 1),
                "ssm_d": self._norm(4, 1),
                "ssm_norm": self._norm(1, 2 * width),
                "ssm_out": matrix(width, 2 * width),
            }
        if layer % 2 == 0 and architecture == "qwen35":  # a gated delta net
            return {
                "attn_qkv": matrix(4 * STATE, width),
                "attn_gate": matrix(2 * STATE, width),
                "ssm_conv1d": matrix(4 * STATE, 4),
                "ssm_dt.bias": self._bias(2),
                "ssm_a": -0.1 * self._norm(2),
                "ssm_alpha": matrix(2, width),
                "ssm_beta": matrix(2, width),
                "ssm_norm": self._norm(STATE),
                "ssm_out": matrix(width, 2 * STATE),
            }
        block = {f"attn_{part}": matrix(width, width) for part in ("q", "k", "v", "output")}
        if architecture == "phi3":
            block["attn_qkv"] = np.concatenate([block.pop(f"attn_{part}") for part in "qkv"])
        if architecture == "qwen35":  # with a gate beside each query
            block["attn_q"] = matrix(2 * width, width)
        if architecture.startswith(("lfm2", "qwen3", "gemma3", "gemma4")):
            gain = 0.4 if architecture == "gemma4" else 1  # which does not scale its scores
            block |= {f"attn_{part}_norm": gain * self._norm(width // HEADS) for part in "qk"}
        return block

    def _extras(self):
        architecture, width, block = self._architecture, self._width, {}
        if architecture.startswith("gemma"):
            block |= {name: self._norm(width) for name in ("post_attention_norm", "post_ffw_norm")}
        if architecture == "gemma4":
            block["inp_gate"] = self._matrix(PER_LAYER, width)
            block["proj"] = self._matrix(width, PER_LAYER)
            block |= {"post_norm": self._norm(width), "layer_output_scale": self._norm(1)}
        if architecture == "gpt-oss":
            block |= {"attn_sinks": self._bias(HEADS), "attn_output.bias": self._bias(width)}
            block["ffn_gate_inp.bias"] = self._bias(EXPERTS)
        return block

    def _matrix(self, *shape, gain=1.0):
        return self._random.normal(0, gain / shape[-1] ** 0.5, shape).astype(np.float32)

    def _norm(self, *shape):
        return self._random.uniform(0.5, 1.5, shape).astype(np.float32)

    def _bias(self, *shape):
        return self._random.normal(0, 0.1, shape).astype(np.float32)
