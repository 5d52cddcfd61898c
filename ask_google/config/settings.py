"""The one table of settings. It drives the loader, check-env, .env.example and the reference page."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import platformdirs

from ask_google.config.value_types import (
    AGENT_ID,
    ENGINE,
    MODEL,
    MODEL_ID,
    PATH,
    SECRET,
    SWITCH,
    THINKING,
    TIER,
    ValueType,
    endpoint,
    integer,
    matching,
    name_or_model_id,
    one_of,
)
from ask_google.models import Tier
from ask_google.safety.scrubbing import Scrubber

KEY_PAGE = "https://aistudio.google.com/apikey"
FREE_SEARCHES_PER_MONTH = 5000  # Google lists these for a paid project, but prepay accounts may get none.
USD_PER_SEARCH = 0.014
LIKELY_SEARCHES = 3  # An ordinary answer takes one to six.
# `login` saves the key under this name, because Gemini CLI also reads ~/.env and would use a GOOGLE_API_KEY there.
LOGIN_KEY_NAME = "ASK_GOOGLE_LOGIN_KEY"
_DAY_MS = 86_400_000

T = TypeVar("T")


class Spec(NamedTuple):
    """Describes one setting: the variables that set it, the values that it takes, and what it is for."""

    name: str
    value_type: ValueType
    purpose: str  # Users read this in .env.example and in the reference.
    from_project: bool = False  # It is True if ./.env, which may be a stranger's, can set it.
    synonym: str | None = None  # This variable is read wherever `name` is.
    login_name: str | None = None  # `login` saves this variable. It beats the other names only in ~/.env.
    foreign_name: str | None = None  # This is another tool's variable, which is read from the environment only.

    @property
    def names(self) -> list[str]:
        """Every variable that can set this setting."""
        return [name for name in (self.name, self.synonym, self.login_name, self.foreign_name) if name]


def _setting(default: T, name: str, value_type: ValueType, purpose: str, **options: Any) -> T:
    """Declare a field of `Settings` that users can set. The options are the remaining fields of its `Spec`."""
    spec = Spec(name, value_type, purpose, **options)
    return field(default=default, metadata={"spec": spec})


# There is no generated repr, because it would show the keys.
@dataclass(frozen=True, repr=False, eq=False)
class Settings:
    """The value of every setting. Get an instance from `load_config().require()`."""

    google_api_key: str | None = _setting(
        None,
        "GOOGLE_API_KEY",
        SECRET,
        f"Your Gemini API key. `login` saves it as {LOGIN_KEY_NAME}.",
        from_project=True,
        synonym="GEMINI_API_KEY",
        login_name=LOGIN_KEY_NAME,
    )
    own_api_key: str | None = _setting(
        None,
        "ASK_GOOGLE_API_KEY",
        SECRET,
        "A Gemini key to use instead of GOOGLE_API_KEY, if that one is meant for something else.",
    )
    model: str = _setting("auto", "ASK_GOOGLE_MODEL", MODEL, "The default for --model.", from_project=True)
    model_flash: str = _setting(
        "gemini-3.8-flash", "ASK_GOOGLE_MODEL_FLASH", MODEL_ID, "The model of the flash tier.", from_project=True
    )
    model_flash_lite: str = _setting(
        "gemini-3.5-flash-lite",
        "ASK_GOOGLE_MODEL_FLASH_LITE",
        MODEL_ID,
        "The model of the flash-lite tier.",
        from_project=True,
    )
    thinking_flash: str = _setting(
        "low", "ASK_GOOGLE_THINKING_LEVEL_FLASH", THINKING, "The thinking level on flash.", from_project=True
    )
    thinking_flash_lite: str | None = _setting(
        None,
        "ASK_GOOGLE_THINKING_LEVEL_FLASH_LITE",
        THINKING,
        "The thinking level on flash-lite. If it is unset, the model's own default applies.",
        from_project=True,
    )
    instructions: str | None = _setting(
        None, "ASK_GOOGLE_INSTRUCTIONS", ValueType("any text", str), "A standing instruction, sent with every question."
    )
    ask_again: bool = _setting(True, "ASK_GOOGLE_ASK_AGAIN", SWITCH, "Ask once more when an answer has no sources.")
    research_agent: str = _setting(
        "deep-research-preview-04-2026", "ASK_GOOGLE_RESEARCH_AGENT", AGENT_ID, "The agent that does research."
    )
    research_agent_max: str = _setting(
        "deep-research-max-preview-04-2026",
        "ASK_GOOGLE_RESEARCH_AGENT_MAX",
        AGENT_ID,
        "The agent that does the most thorough research.",
    )
    max_question_length: int = _setting(
        4000,
        "ASK_GOOGLE_MAX_QUESTION_LENGTH",
        integer(1, 1_000_000),
        "The longest question, in characters.",
        from_project=True,
    )
    timeout_ms: int = _setting(
        300_000,
        "ASK_GOOGLE_TIMEOUT_MS",
        integer(1, _DAY_MS),
        "How long a question may take, including routing and all retries.",
        from_project=True,
        foreign_name="GEMINI_TIMEOUT_MS",
    )
    max_retries: int = _setting(
        3,
        "ASK_GOOGLE_MAX_RETRIES",
        integer(0, 10),
        "How many times to retry after a transient failure.",
        from_project=True,
    )
    initial_retry_delay_ms: int = _setting(
        1000,
        "ASK_GOOGLE_INITIAL_RETRY_DELAY_MS",
        integer(0, _DAY_MS),
        "The wait before the first retry. It doubles with each retry, up to 30 s.",
        from_project=True,
    )
    hedge_ms: int | None = _setting(
        None,
        "ASK_GOOGLE_HEDGE_MS",
        integer(0, _DAY_MS),
        "How long a request may stay silent before a second one starts, or 0 for never. "
        "The default is 8 s on flash-lite and 15 s on flash.",
    )
    stall_ms: int = _setting(
        30_000,
        "ASK_GOOGLE_STALL_MS",
        integer(1, _DAY_MS),
        "How long an answer's text may stall before the request is retried.",
    )
    router_enabled: bool = _setting(
        True,
        "ASK_GOOGLE_ROUTER_ENABLED",
        SWITCH,
        "Let auto choose a tier for each question. If this is false, auto means flash.",
        from_project=True,
    )
    router_mode: str = _setting(
        "hybrid",
        "ASK_GOOGLE_ROUTER_MODE",
        one_of("hybrid", "model", "local"),
        "What chooses the tier: local rules and then the router model, or only one of them.",
        from_project=True,
    )
    router_model: str = _setting(
        "flash-lite",
        "ASK_GOOGLE_ROUTER_MODEL",
        name_or_model_id(TIER),
        "The model that chooses the tier.",
        from_project=True,
    )
    router_timeout_ms: int = _setting(
        10_000,
        "ASK_GOOGLE_ROUTER_TIMEOUT_MS",
        integer(1, _DAY_MS),
        "How long the router model may take. It never gets more than half the deadline.",
        from_project=True,
    )
    router_fallback: Tier = _setting(
        "flash",
        "ASK_GOOGLE_ROUTER_FALLBACK_MODEL",
        TIER,
        "The tier to use when routing reaches no decision.",
        from_project=True,
    )
    daily_search_limit: int = _setting(
        1000,
        "ASK_GOOGLE_DAILY_SEARCH_LIMIT",
        integer(0, 1_000_000_000),
        "The most searches that all your processes may make in a day, or 0 for no limit.",
    )
    monthly_search_limit: int = _setting(
        FREE_SEARCHES_PER_MONTH,
        "ASK_GOOGLE_MONTHLY_SEARCH_LIMIT",
        integer(0, 1_000_000_000),
        "The most searches that all your processes may make in a calendar month, or 0 for no limit.",
    )
    history: bool = _setting(True, "ASK_GOOGLE_HISTORY", SWITCH, "Keep command-line conversations for 30 days.")
    state_dir: Path | None = _setting(
        None,
        "ASK_GOOGLE_STATE_DIR",
        PATH,
        "The folder for history and usage totals. The default is in the system's state folder.",
    )
    resolve_links: bool = _setting(
        False,
        "ASK_GOOGLE_RESOLVE_LINKS",
        SWITCH,
        "Swap Google's redirect links for the pages' own URLs.",
        foreign_name="RESOLVE_SOURCE_URLS",
    )
    mcp_links: bool = _setting(True, "ASK_GOOGLE_MCP_LINKS", SWITCH, "The default for the MCP tool's `links`.")
    mcp_research: bool = _setting(
        False, "ASK_GOOGLE_MCP_RESEARCH", SWITCH, "Let agents start research runs over MCP, at $1 to $3 each."
    )
    gemini_base_url: str = _setting(
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        endpoint("/v1beta"),
        "The address of the Gemini API.",
    )
    ssl_cert_file: Path | None = _setting(
        None, "SSL_CERT_FILE", PATH, "CA certificates to trust besides the system's, as PEM or DER."
    )
    ssl_cert_dir: Path | None = _setting(
        None, "SSL_CERT_DIR", PATH, "A folder of CA certificates to trust, in OpenSSL's hashed layout."
    )
    provider: str = _setting(
        "gemini",
        "ASK_GOOGLE_PROVIDER",
        one_of("gemini", "vertex", aistudio="gemini", google="gemini"),
        "Whether to call the Gemini API with a key, or Vertex AI with Application Default Credentials.",
        foreign_name="GEMINI_PROVIDER",
    )
    vertex_project: str | None = _setting(
        None,
        "ASK_GOOGLE_VERTEX_PROJECT",
        matching(r"\w+(?:[.:-]+\w+)*", "a Google Cloud project id"),
        "The project that Vertex AI bills.",
        foreign_name="VERTEX_PROJECT_ID",
    )
    vertex_location: str = _setting(
        "global",
        "ASK_GOOGLE_VERTEX_LOCATION",
        matching(r"[a-z][a-z0-9-]*", "global, or a region such as us-central1"),
        "The Vertex AI location.",
        foreign_name="VERTEX_LOCATION",
    )
    vertex_base_url: str | None = _setting(
        None,
        "GOOGLE_VERTEX_BASE_URL",
        endpoint("/v1beta1"),
        "The address of Vertex AI. The default is Google's endpoint for the location.",
    )
    quarry_api_key: str | None = _setting(
        None, "QUARRY_API_KEY", SECRET, "Your Quarry key, for search listings.", from_project=True
    )
    quarry_base_url: str = _setting(
        "https://api.quarryserp.com", "QUARRY_BASE_URL", endpoint(), "The address of the Quarry API."
    )
    engine: str = _setting("gemini", "ASK_GOOGLE_ENGINE", ENGINE, "The default for --engine.")
    browser_profile: Path | None = _setting(
        None,
        "ASK_GOOGLE_BROWSER_PROFILE",
        PATH,
        "The browser engine's profile folder. The default is inside the state folder.",
        foreign_name="GEMINI_SEARCH_USER_DATA_DIR",
    )
    browser_channel: str | None = _setting(
        None,
        "ASK_GOOGLE_BROWSER_CHANNEL",
        one_of("chrome", "msedge", "chromium", edge="msedge"),
        "Which installed browser to drive. The default is the first one found.",
        foreign_name="BROWSER_CHANNEL",
    )
    browser_executable: Path | None = _setting(
        None,
        "ASK_GOOGLE_BROWSER_EXECUTABLE",
        PATH,
        "The path of a browser program to drive instead of an installed one.",
    )
    browser_headless: bool = _setting(
        False, "ASK_GOOGLE_BROWSER_HEADLESS", SWITCH, "Show no browser window.", foreign_name="HEADLESS"
    )
    browser_pace_ms: int = _setting(
        3000, "ASK_GOOGLE_BROWSER_PACE_MS", integer(0, _DAY_MS), "The least time between browser queries."
    )
    browser_base_url: str = _setting(
        "https://www.google.com", "ASK_GOOGLE_BROWSER_BASE_URL", endpoint(), "The site that the browser opens."
    )
    server_token: str | None = _setting(
        None,
        "ASK_GOOGLE_SERVER_TOKEN",
        SECRET,
        "The bearer token of both HTTP servers. If it is unset, a random one is made.",
    )

    # The fields below are not settings. The loader works them out.

    # For each field that the user set, this names the variable and its place, as in "ASK_GOOGLE_MODEL in ~/.env".
    origins: Mapping[str, str] = field(default_factory=dict)
    # It knows every secret that the loader saw, including those that another setting shadows.
    scrubber: Scrubber = field(default_factory=Scrubber, compare=False)
    # This names the project's file, if its Gemini key shadows a different one of the user's own.
    displacing_file: str | None = None
    # There is a sentence for each .env file that exists but was not used.
    unused_files: tuple[str, ...] = ()

    @property
    def api_key(self) -> str | None:
        """The Gemini key to send, or None if there is none."""
        return self.own_api_key or self.google_api_key

    @property
    def api_key_origin(self) -> str:
        """Where the Gemini key came from, or the variable to set if there is no key."""
        key_field = "own_api_key" if self.own_api_key else "google_api_key"
        return self.origins.get(key_field, "GOOGLE_API_KEY")

    @property
    def key_notice(self) -> str | None:
        """Words for an answer's footer, if the question went to another account than the user may think."""
        if self.displacing_file and not self.own_api_key:
            return f"key from {self.displacing_file}"
        return None

    @property
    def state_folder(self) -> Path:
        """The folder that holds the history and the usage totals."""
        return self.state_dir or platformdirs.user_state_path("ask-google", appauthor=False)

    def model_id(self, model: str) -> str:
        """Return the id of a tier's model. A full id is returned as it is."""
        ids_by_tier = {"flash": self.model_flash, "flash-lite": self.model_flash_lite}
        return ids_by_tier.get(model, model)


# This has the spec of each setting, under the name of its field.
SPECS: dict[str, Spec] = {setting.name: setting.metadata["spec"] for setting in fields(Settings) if setting.metadata}
