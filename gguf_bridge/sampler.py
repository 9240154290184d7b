"""Drawing tokens with llama.cpp's own samplers."""

import ctypes
import math
import weakref

import numpy as np

from gguf_bridge.context import Context
from gguf_bridge.grammar import Matcher
from gguf_bridge.native import llama
from gguf_bridge.options import Penalties, Sampling

_PENALTY_TOKENS = 64
_NO_PENALTIES = Penalties()
_TOKEN_DATA = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])


class Sampler:
    """One answer's random stream and repetition history."""

    def __init__(
        self,
        context: Context,
        sampling: Sampling,
        seed: int,
        penalties: Penalties = _NO_PENALTIES,
        grammar: str | None = None,
    ) -> None:
        self._context = context
        vocabulary = context.model.vocabulary
        self._matcher = Matcher(vocabulary, grammar) if grammar else None
        stages = []
        if suppressed := vocabulary.suppressed_tokens():
            biases = (llama.llama_logit_bias * len(suppressed))(
                *((token, -math.inf) for token in suppressed)
            )
            stages.append(llama.llama_sampler_init_logit_bias(vocabulary.size, len(biases), biases))
        stages.append(
            llama.llama_sampler_init_penalties(
                vocabulary.size,
                _PENALTY_TOKENS,
                sampling.repeat_penalty,
                penalties.frequency,
                penalties.presence,
            )
        )
        if sampling.temperature == 0:
            stages.append(llama.llama_sampler_init_greedy())
        else:
            stages += [
                llama.llama_sampler_init_top_k(sampling.top_k),
                llama.llama_sampler_init_top_p(sampling.top_p, 1),
                llama.llama_sampler_init_min_p(sampling.min_p, 1),
                # Below this the scaled logits overflow, and the choice is the same anyway.
                llama.llama_sampler_init_temp(max(sampling.temperature, 1e-6)),
                llama.llama_sampler_init_dist(seed),
            ]
        self._chain = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        # When one answer of a request fails, the others' samplers are never closed.
        self._free = weakref.finalize(self, llama.llama_sampler_free, self._chain)
        for stage in stages:
            llama.llama_sampler_chain_add(self._chain, stage)

    def sample(self, row: int) -> int:
        """Draw a token from a row of the last decode's logits, which stay as they are."""
        if self._matcher is None:
            return int(llama.llama_sampler_sample(self._chain, self._context.last_decoder, row))
        allowed = self._matcher.allowed_tokens()
        candidates = np.zeros(len(allowed), _TOKEN_DATA)
        candidates["id"], candidates["logit"] = allowed, self._context.logits(row)[allowed]
        data = candidates.ctypes.data_as(llama.llama_token_data_p)
        array = llama.llama_token_data_array(data, len(allowed), -1, False)
        llama.llama_sampler_apply(self._chain, ctypes.byref(array))
        token = int(array.data[array.selected].id)
        llama.llama_sampler_accept(self._chain, token)
        self._matcher.accept(token)
        return token

    def close(self) -> None:
        """Raises GrammarError if the answer ended because its grammar had failed.

        `sample` does not, since it runs amid a batch that other requests share.
        """
        self._free()
        if self._matcher:
            self._matcher.raise_any_failure()
