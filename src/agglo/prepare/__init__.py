"""Arrays, tables and matrices, to checked points or distances, with notes and a recipe."""
