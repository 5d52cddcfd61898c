"""Makes text safe to show and safe to send. Start with scrubbing.py.

- scrubbing.py takes terminal controls and the user's own keys out of text that comes from users or the web.
- masking/ takes passwords, tokens and other secrets out of text before it is sent.
- redraws.py drops the replaced frames of progress bars from a piped log.
- edits.py changes a text while positions in it, such as those of citations, stay right.
"""
