"""Measures what ask-google adds around Gemini, against a loopback fake."""

import argparse
import platform
import shlex

import psutil

from ask_google.config.value_types import THINKING_LEVELS
from tests.bench import features, live, masking, reports, round_trip, router, servers, startup, tables, tokens
from tests.bench.rig import rig

SECTIONS = ("tokens", "server", "startup", "round-trip", "features", "masking", "router")


def print_table(title, rows):
    print(f"\n## {title}\n")
    for index, row in enumerate(rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
        if index == 0:
            print("|" + "---|" * len(row))


parser = argparse.ArgumentParser(prog="run.py bench", description=__doc__)
parser.add_argument(
    "--peer",
    metavar="COMMAND",
    type=shlex.split,
    action="append",
    default=[],
    help="a stdio MCP server to measure beside ours; the first needs an ask_google tool; repeatable",
)
parser.add_argument("--only", choices=SECTIONS, action="append", help="run just this section; repeatable")
parser.add_argument("--live", action="store_true", help="instead, ask the real Gemini on each tier, and grade it")
parser.add_argument(
    "--thinking", choices=THINKING_LEVELS, action="append", help="with --live, a level; repeat to compare"
)
parser.add_argument("--yes", action="store_true", help="with --live, do not ask before spending")
options = parser.parse_args()
if options.live:
    for title, rows in live.report(options.thinking, is_agreed=options.yes).items():
        print_table(title, rows)
    parser.exit()
wanted, peer = options.only or SECTIONS, next(iter(options.peer), None)
print(f"{platform.system()} {platform.machine()}, {psutil.cpu_count()} cores, Python {platform.python_version()}")
with rig() as bench:
    if "tokens" in wanted and tokens.NAMES:
        print_table("Tokens", tokens.report(bench, options.peer))
    if "server" in wanted:
        print_table("MCP server", servers.report(bench, peer))
    if "startup" in wanted:
        print_table("Start-up of the MCP server", startup.servers_report(bench, options.peer))
        print_table("Start-up", startup.report(bench))
    if "round-trip" in wanted:
        print_table("A whole `ask`, over TLS with a 50 ms round trip", round_trip.report(bench))
    if "features" in wanted:
        print_table("Features", features.report(bench, tables.tabulating, reports.researching))
if "masking" in wanted:
    print_table("Masking", masking.report())
if "router" in wanted:
    print_table("Local router", router.report())
