"""The command line: each module parses one command, calls the core and prints."""
