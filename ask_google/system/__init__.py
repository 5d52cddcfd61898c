"""The network, threads and files."""
