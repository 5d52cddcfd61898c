"""Results as Markdown, JSON and terminal output."""
