"""Gemini through google-genai. The SDK's types and exceptions stop in this package."""
