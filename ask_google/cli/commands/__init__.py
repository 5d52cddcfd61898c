"""One module for each command: it parses, calls the pipeline and prints."""
