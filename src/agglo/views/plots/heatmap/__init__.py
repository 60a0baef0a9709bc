"""The heatmap: its values, the order of each side, its annotations, and its drawing."""
