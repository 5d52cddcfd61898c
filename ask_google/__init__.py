"""Cited answers from the live web, through Gemini with Google Search."""

__version__ = "0.1.0"
