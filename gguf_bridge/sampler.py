"""Drawing tokens with llama.cpp's own samplers."""

import math

from gguf_bridge.context import Context
from gguf_bridge.native import llama
from gguf_bridge.options import Penalties, Sampling

_PENALTY_TOKENS = 64
_NO_PENALTIES = Penalties()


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
        stages = [vocabulary.grammar_sampler(grammar)] if grammar else []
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
        for stage in stages:
            llama.llama_sampler_chain_add(self._chain, stage)

    def sample(self, row: int) -> int:
        """Draw a token from a row of the last decode's logits."""
        return int(llama.llama_sampler_sample(self._chain, self._context.pointer, row))

    def close(self) -> None:
        llama.llama_sampler_free(self._chain)
