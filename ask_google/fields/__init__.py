"""Typed answers: a caller's schema, and the evidence for each value. Pure."""
