"""Pure functions from an engine's text and spans to cited text."""
