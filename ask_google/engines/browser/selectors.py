"""Everything that we assume about Google's markup. When its pages change, this table does."""

CAPTCHA_PATH = "/sorry/"
CAPTCHA = "form#captcha-form"
CONSENT_HOST = "consent."
CONSENT_BUTTON = "#W0wltc, #L2AGLb"
UNAVAILABLE_PHRASES = ("AI Mode is not currently available", "not available in your country or language")
INTERSTITIAL_PHRASE = "Verifying your request"
INTERSTITIAL_PATH = "/httpservice/retry/enablejs"

RESULTS_AREA = "#search"
RESULT_LIST = "#rso"
RESULT_TITLE = "#rso a h3"
NOT_ORGANIC = "[data-initq], [data-q], [data-subtree=aimc], #tads, #bottomads, [data-text-ad]"
RESULT_BLOCKS = ("[data-snc]", "[data-rpos]")
SNIPPETS = ("[data-sncf]", ".VwiC3b")
READ_MORE = ":is([data-sncf], .VwiC3b) a:is(.vzmbzf, [href*=':~:text='])"  # by its markup, so in any language
NO_RESULTS_PHRASE = "did not match any documents"

AI_MODE_PARAMETER = ("udm", "50")
TURN = "[data-scope-id=turn]"
ANSWER = "[data-subtree=aimc] [data-container-id=main-col]"
NOT_ANSWER = (
    "[data-xid=Gd7Hsc], button, [role=button], [role=dialog], dialog, script, style, svg, img, "
    '[hidden], [aria-hidden=true], [style*="display: none"], [style*="display:none"]'
)
CODE_NOTICE = "Use code with caution."
HEADING = "[role=heading]"
MATHS = "data-xpm-latex"
CHIP = "data-icl-uuid"
# A comment is `<prefix>|[[chip id, [title, snippet, icon, site, [names], url, …]]]`.
COMMENT_TITLE, COMMENT_URL = 0, 5
SOURCE_CARD = "[data-container-id=rhs-col] [data-src-id] a[href]"
CARD_SUFFIX = r"\.? Opens in (?:a )?new tab\.?$"
LIVE_REGION = "[aria-live], [role=status]"
READY_PHRASE = "AI Mode response is ready"

PLAIN_WRAPPER_PATH = "/url"
OPAQUE_WRAPPER_PATH = "/goto"
