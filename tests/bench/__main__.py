"""Measures what ask-google adds around Gemini, against a loopback stand-in."""

import argparse
import platform
import shlex

import psutil

from tests.bench import features, router, servers, startup
from tests.bench.rig import rig

SECTIONS = ("server", "startup", "features", "router")


def print_table(title, rows):
    print(f"\n## {title}\n")
    for index, row in enumerate(rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
        if index == 0:
            print("|" + "---|" * len(row))


parser = argparse.ArgumentParser(prog="run.py bench", description=__doc__)
parser.add_argument("--peer", metavar="COMMAND", type=shlex.split, help="a stdio MCP server to measure beside ours")
parser.add_argument("--only", choices=SECTIONS, action="append", help="run just this section; repeatable")
options = parser.parse_args()
wanted = options.only or SECTIONS
print(f"{platform.system()} {platform.machine()}, {psutil.cpu_count()} cores, Python {platform.python_version()}")
with rig() as bench:
    if "server" in wanted:
        print_table("MCP server", servers.report(bench, options.peer))
    if "startup" in wanted:
        print_table("Start-up", startup.report(bench, options.peer))
    if "features" in wanted:
        print_table("Features", features.report(bench))
if "router" in wanted:
    print_table("Local router", router.report())
