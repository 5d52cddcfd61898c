"""The command line. It parses arguments, calls the pipeline and prints.

Read commands/ask.py first: it shows a whole command, and uses most of the modules beside this one.
entry.py starts the process, app.py lists the commands, and console.py prints and turns errors into exit codes.

The other modules serve the commands:

- Parsing the line: options.py, parsing.py, shortcuts.py and unquoted_words.py.
- Reading a question and its context: inputs.py, which uses stdin.py, context.py, decoding.py and office_files.py.
- Running the work: event_loop.py, progress.py, consent.py, and listening.py for the HTTP servers.
- Printing a result: formats.py, answers.py, conversations.py and reports.py.
- The work of one command: follow_ups.py and batch.py for `ask`, checkup.py for `check-env`, research_runs.py for
  `research`, and stored_links.py for `history`.
"""
