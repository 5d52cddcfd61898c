"""Starting, polling and reading a Deep Research run."""
