"""For some rows, the nearest among others, as `assign` needs."""
