"""Typed answers: the shape that a caller wants, and the evidence for each value. Pure."""
