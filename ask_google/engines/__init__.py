"""The engines, which fetch answers and search results from outside services.

Read `protocol.py` first: it says what the core may ask of an engine. `gemini/` answers through Google's API, `quarry/`
lists search results through the Quarry API, and `browser/` does both through Google's own pages. `registry.py` names
them, and `loading.py` creates them. No service's types, JSON, HTML or exceptions go further than this package.
"""
