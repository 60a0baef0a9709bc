"""Questions asked of a finished tree or cut."""
