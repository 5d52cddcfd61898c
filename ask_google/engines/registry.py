"""Lists every engine by the name that the settings use, with the path from which it is imported on first use.

A new answer engine also needs its name in `ENGINES`, in config/value_types.py.
"""

ANSWER_ENGINES = {
    "gemini": "ask_google.engines.gemini.engine:GeminiEngine",
    "browser": "ask_google.engines.browser.engine:BrowserEngine",
}
SEARCH_ENGINES = {
    "quarry": "ask_google.engines.quarry.engine:QuarryEngine",
    "browser": ANSWER_ENGINES["browser"],
}
# This engine lists results when the chosen answer engine cannot.
DEFAULT_SEARCH_ENGINE = "quarry"
