"""Typed answers: the caller's schema, and the evidence for each value. Nothing here uses the network.

`schemas.py` reads a schema, with `short_form.py` for a list of fields, and `validation.py` checks data against it.

For evidence, read `evidence.py` first. It looks each quote up in the answer with `text.py`, and asks `mentions.py`
whether the quote supports the value. That hands a date to `dates.py` and a number to `numbers.py`, which read the quote
in the locale that `languages.py` picks.

A number goes through three steps. `number_words.py` collects a language's words from the Unicode CLDR,
`number_pattern.py` builds a regular expression from them, and `number_reader.py` turns each match into a value.
In these files a "numeral" is a number in digits, and a "scale" is a multiplier such as "million" or "bn".
"""
