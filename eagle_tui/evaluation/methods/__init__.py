"""The paper's baselines and experiments, which `eagle eval --methods` adds to a run."""
