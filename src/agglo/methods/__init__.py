"""Other ways to group: top-down, by Buckshot, and near-duplicates."""
