"""Typed answers: the caller's schema, and the evidence for each value. Nothing here uses the network.

`schemas.py` reads a schema, and `validation.py` checks data against it.
For evidence, read `evidence.py` first. It looks each quote up in the answer, and asks `mentions.py` whether the quote
supports the value. `numbers.py` and `dates.py` read a quote in the answer's own language.
"""
