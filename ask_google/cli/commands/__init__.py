"""One module for each command: it parses, calls Client and prints."""
