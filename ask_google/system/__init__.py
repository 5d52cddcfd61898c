"""The network, threads and files, and most differences between operating systems. It takes no settings, only values.

Start with network.py for HTTP, which uses certificates.py, proxies.py and event_stream.py; with concurrency.py for
threads; and with files.py for writing a user's file safely. Each other file does one small job.
"""
