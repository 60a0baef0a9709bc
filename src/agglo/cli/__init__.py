"""The `agglo` command."""
