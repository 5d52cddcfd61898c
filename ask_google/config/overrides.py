"""The keywords of `Client`, for type checkers. `python -m tests.generated` writes this from the table of settings."""

from pathlib import Path
from typing import Literal, TypedDict


class Overrides(TypedDict, total=False):
    """The settings that `Client` takes as keywords. A value of None leaves a setting as it is."""

    api_key: str | None
    google_api_key: str | None
    own_api_key: str | None
    model: str | None
    model_flash: str | None
    model_flash_lite: str | None
    thinking_flash: Literal["minimal", "low", "medium", "high", "xhigh"] | None
    thinking_flash_lite: Literal["minimal", "low", "medium", "high", "xhigh"] | None
    instructions: str | None
    ask_again: bool | None
    research_agent: str | None
    research_agent_max: str | None
    max_question_length: int | None
    timeout_ms: int | None
    max_retries: int | None
    initial_retry_delay_ms: int | None
    hedge_ms: int | None
    stall_ms: int | None
    router_enabled: bool | None
    router_mode: str | None
    router_model: str | None
    router_timeout_ms: int | None
    router_fallback: Literal["flash", "flash-lite"] | None
    daily_search_limit: int | None
    monthly_search_limit: int | None
    history: bool | None
    state_dir: Path | str | None
    resolve_links: bool | None
    mcp_links: bool | None
    mcp_research: bool | None
    gemini_base_url: str | None
    ssl_cert_file: Path | str | None
    ssl_cert_dir: Path | str | None
    provider: str | None
    vertex_project: str | None
    vertex_location: str | None
    vertex_base_url: str | None
    quarry_api_key: str | None
    quarry_base_url: str | None
    engine: str | None
    browser_profile: Path | str | None
    browser_channel: str | None
    browser_executable: Path | str | None
    browser_headless: bool | None
    browser_pace_ms: int | None
    browser_base_url: str | None
    server_token: str | None
