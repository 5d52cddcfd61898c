"""The OpenAI-compatible endpoint, through which chat front ends and OpenAI's clients use ask-google as a model.

Read `endpoint.py` first, which has the routes. A chat request then passes through these modules in turn:

1. `request_body.py` reads its bytes within the size limits.
2. `chat_request.py` parses it, and `conversation.py` turns its messages into a question with a history.
3. `completer.py` chooses the pipeline's calls that answer it.
4. `completion.py` writes the answer in OpenAI's format, or `error_replies.py` writes the failure.
"""
