"""The approximate scan for moments: each cluster meets only those of its nearest k-means cells."""
