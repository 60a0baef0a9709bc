"""What the tests share: the oracle, awkward data, and ways to force an engine."""
