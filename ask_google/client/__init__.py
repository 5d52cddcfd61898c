"""The Python API. Start with client.py."""
