"""Turns what a caller asked into a cited answer.

Start with answerer.py, which takes one question through these steps:

1. intake.py has already checked and cleaned it, by the table in options.py.
2. routing.py chooses a model by local rules, or else router_model.py asks a small model to.
3. request_loop.py sends requests, each an attempt.py, for as long as policy.py says.
4. assembly.py cites the chosen reply, and extraction.py reads any typed fields from it.
5. billing.py records what the requests cost.

A reply has three forms on the way. The engine fills in a `Draft` as the reply streams. Once that is complete and cited
it is a `Candidate`, and the candidate that the policy accepts becomes the `CitedAnswer`.

What outlives one question, such as the search limits and the waits in throttles.py, is in shared_state.py.
"""
