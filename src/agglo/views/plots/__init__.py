"""The pictures, on Matplotlib."""
