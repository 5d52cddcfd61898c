"""A fake Google, with small pages that we wrote in the shape of the real ones."""

import html
import json
import os
import shlex

from tests.fakes.server import Reply, Script, Server, html_reply

CAPTCHA = '<form id="captcha-form"></form>'
CONSENT = '<div role="dialog"><button id="W0wltc">Reject all</button></div>'
UNAVAILABLE = "<p>AI Mode is not currently available on your device or account</p>"
NO_RESULTS = '<div id="search"></div><p>Your search did not match any documents.</p>'
READY = '<div aria-live="polite">AI Mode response is ready</div>'


def result(title, href, snippet="About it."):
    """Return the HTML of one search result."""
    return f'<div data-snc="x"><a href="{href}"><h3>{title}</h3></a><div data-sncf="1">{snippet}</div></div>'


def results(*items):
    """Return a page with these results, or by default with seven."""
    items = items or [result(f"Result {n}", f"https://site.example/{n}") for n in range(1, 8)]
    return f'<div id="search"><div id="rso">{"".join(items)}</div></div>'


def ai_mode(body=None, ready=READY):
    """Return an AI Mode page. Its default answer has a source, and one of each thing that must be cleaned up."""
    source = [["c1", ["Node.js", "snippet", "icon", "https://nodejs.org", ["Node"], "https://nodejs.org/en"]]]
    body = body or (
        '<div>Node <strong>24</strong> is\n the LTS.<button data-icl-uuid="c1">chip</button>'
        f"<!--Prefix|{html.escape(json.dumps(source))}--><!--Prefix|someone@mail.example http--></div>"
        '<div role="heading" aria-level="2">More</div><ul><li>One</li></ul>'
        "<div><div><div>sh</div></div><div><pre><code>node  -v\n</code></pre></div></div>"
        "<div>Use code with caution.</div><table><tr><th>A</th></tr><tr><td>1</td></tr></table>"
        '<div style="display:none">Hidden</div><div data-xid="Gd7Hsc">Share</div>'
    )
    card = '<div data-src-id="1"><a href="https://nodejs.org/en" aria-label="Node.js. Opens in a new tab."></a></div>'
    return (
        f'<div data-scope-id="turn"><div data-subtree="aimc"><div data-container-id="main-col">{body}</div>'
        f'<div data-container-id="rhs-col">{card}{card}</div></div></div>{ready}'
    )


class Google(Server):
    """Serves AI Mode from `ai_mode`, ordinary searches from `organic`, and wrapped links from `script`."""

    def __init__(self):
        super().__init__()
        self.ai_mode = Script(html_reply(ai_mode()))
        self.organic = Script(html_reply(results()))

    def reply_to(self, request):
        if request.path == "/search" and request.query.get("udm") == "50":
            return self.ai_mode(request)
        if request.path == "/search":
            return self.organic(request)
        if request.path == "/goto":
            return self.script(request)
        return Reply([], 404)

    @property
    def queries(self):
        return [request for request in self.requests if request.path == "/search"]


def offline_browser(chromium, folder):
    """Write a script that starts Chromium with no display and no host but loopback, and return its path.

    The script adds the process id of each browser that it starts to `browser.pids`, in the same folder.
    """
    flags = [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--no-proxy-server",
    ]
    command = shlex.join([os.fspath(chromium), *flags])
    launcher = folder / "browser"
    launcher.write_text(f'#!/bin/sh\necho $$ >> "$0.pids"\nexec {command} "$@"\n')
    launcher.chmod(0o755)
    return launcher
