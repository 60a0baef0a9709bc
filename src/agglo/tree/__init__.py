"""The result and its cuts."""
