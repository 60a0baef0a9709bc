"""Points or distances, to merges. `choose` picks the engine and `run` drives it."""
