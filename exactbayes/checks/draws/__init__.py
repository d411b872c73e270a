"""The statistical test of a sampler's output."""
