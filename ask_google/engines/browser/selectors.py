"""The CSS selectors, paths and phrases by which we recognise Google's pages. When the pages change, change these."""

# These recognise a page that stands in the way of a result.
CAPTCHA_PATH = "/sorry/"
CAPTCHA = "form#captcha-form"
CONSENT_HOST = "consent."
CONSENT_BUTTON = "#W0wltc, #L2AGLb"
UNAVAILABLE_PHRASES = ("AI Mode is not currently available", "not available in your country or language")
INTERSTITIAL_PHRASE = "Verifying your request"
INTERSTITIAL_PATH = "/httpservice/retry/enablejs"

# These read an ordinary page of results. In a tuple of selectors, the first that matches is used.
RESULTS_AREA = "#search"
RESULT_LIST = "#rso"
RESULT_TITLE = "#rso a h3"
# This selects "People also ask", AI Overviews and advertisements, which have titles too.
NOT_ORGANIC = "[data-initq], [data-q], [data-subtree=aimc], #tads, #bottomads, [data-text-ad]"
RESULT_BLOCKS = ("[data-snc]", "[data-rpos]")
SNIPPETS = ("[data-sncf]", ".VwiC3b")
# This selects the "Read more" link in a snippet by its markup, so that it is found in any language.
READ_MORE = ":is([data-sncf], .VwiC3b) a:is(.vzmbzf, [href*=':~:text='])"
NO_RESULTS_PHRASE = "did not match any documents"

# A search whose URL has udm=50 opens in AI Mode.
MODE_PARAMETER = "udm"
AI_MODE = "50"

# These read AI Mode's answer. A turn is one question with its answer.
TURN = "[data-scope-id=turn]"
ANSWER = "[data-subtree=aimc] [data-container-id=main-col]"
# This selects the controls, pictures and hidden elements inside an answer.
NOT_ANSWER = (
    "[data-xid=Gd7Hsc], button, [role=button], [role=dialog], dialog, script, style, svg, img, "
    '[hidden], [aria-hidden=true], [style*="display: none"], [style*="display:none"]'
)
# This selects a div with "display: contents", which the page does not show as a block.
BOXLESS_WRAPPER = 'div[style*="contents"]'
CODE_NOTICE = "Use code with caution."
HEADING = "[role=heading]"
LATEX_ATTRIBUTE = "data-xpm-latex"
# The page tells screen readers when the answer is complete.
LIVE_REGION = "[aria-live], [role=status]"
READY_PHRASE = "AI Mode response is ready"

# These read AI Mode's sources. A chip is the button after a passage, which shows the sources of that passage.
CHIP_ID_ATTRIBUTE = "data-icl-uuid"
# An HTML comment gives each source of a chip, as `<prefix>|[[chip id, [title, snippet, icon, site, names, url, …]]]`.
COMMENT_TITLE_INDEX = 0
COMMENT_URL_INDEX = 5
SOURCE_CARD = "[data-container-id=rhs-col] [data-src-id] a[href]"
# This pattern matches what follows the title in a card's label, as in "Node.js. Opens in a new tab."
CARD_SUFFIX = r"\.? Opens in (?:a )?new tab\.?$"

# Google wraps some links in a redirect. A plain wrapper has the page's address in its query, and an opaque one has not.
PLAIN_WRAPPER_PATH = "/url"
OPAQUE_WRAPPER_PATH = "/goto"
