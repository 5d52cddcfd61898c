"""Jobs built on Client."""
