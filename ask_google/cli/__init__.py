"""The command line. It parses arguments, calls the pipeline and prints.

Read commands/ask.py first: it shows a whole command, and uses most of the modules beside this one.
entry.py starts the process, app.py lists the commands, and console.py prints and turns errors into exit codes.
"""
