"""Every engine, by its name in the settings and options. This is the only place that a new one is added.

They are named by import path, so that the settings can list them without loading any.
"""

ANSWER_ENGINES = {
    "gemini": "ask_google.engines.gemini.engine:GeminiEngine",
    "browser": "ask_google.engines.browser.engine:BrowserEngine",
}
# An answer engine that is not in this table lists results through the first one.
SEARCH_ENGINES = {
    "quarry": "ask_google.engines.quarry.engine:QuarryEngine",
    "browser": ANSWER_ENGINES["browser"],
}
