"""The Python API. Start with client.py, which has `Client`.

A client passes each call to its session (session.py), which runs the pipeline on a loop of its own. one_question.py
has the `ask` function, answer.py the `Answer` that callers get, and typed_data.py the support for Pydantic models.
"""
