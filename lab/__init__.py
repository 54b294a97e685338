"""A sealed test network, its scenarios and the benchmarks."""
