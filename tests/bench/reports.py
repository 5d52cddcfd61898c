"""`research` from start to printed report, at its usual size and at ten times that. The run is done at once."""

import os
import random

from tests.bench.features import WORDS, in_terminal
from tests.bench.rig import PROGRAM, Rig
from tests.fakes.gemini import REDIRECT
from tests.fakes.research import Research, ended
from tests.fakes.server import Script

RESEARCH = [PROGRAM, "research", "--yes"]
WITH_STDERR = ["sh", "-c", 'exec "$@" 2>&1', "sh"]  # progress goes to the terminal too


def long_report(scale):
    """50 kB with 33 sources, times the scale."""
    words, sources = random.Random(scale), range(1, 33 * scale + 1)
    blocks = ("## Part\n\n{}.\n\n", "{}.\n\n", "* {}.\n\n", "| a | b |\n|-|-|\n| 1 | {} |\n\n")
    claims = (
        f"Claim {n} is {' '.join(words.choices(WORDS, k=20))} [cite: {words.choice(sources)}, {words.choice(sources)}]"
        for n in range(190 * scale)
    )
    listed = "".join(f"{n}. [site.example]({REDIRECT}{words.randbytes(80).hex()})\n" for n in sources)
    return "".join(blocks[n % 4].format(claim) for n, claim in enumerate(claims)) + f"**Sources:**\n{listed}"


def researching(bench):
    with Research() as agent:
        own = Rig(agent, bench.home)

        def reporting(action):
            def prepare(scale):
                agent.polls = Script(ended(long_report(scale)))
                return action

            return prepare

        yield "`research`, report of 50 kB, piped", reporting(lambda: own.run([*RESEARCH, "q"]))
        yield "The same, to a file", reporting(lambda: own.run([*RESEARCH, "--force", "-o", "report.md", "q"]))
        if os.name == "posix":
            yield "The same, terminal", reporting(lambda: in_terminal(own, [*WITH_STDERR, *RESEARCH, "q"]))
