"""What `open` does. It loads only when `open` runs."""

from contextlib import closing

from ask_google.cli.console import counted, note, show
from ask_google.cli.desktop import open_in_browser
from ask_google.config.settings import Settings
from ask_google.errors import InputError
from ask_google.store import conversations
from ask_google.store.database import Store


def run_open(settings: Settings, number: int, from_id: int | None, *, only_print: bool) -> None:
    with closing(Store(settings)) as store:
        answer_id = conversations.latest_id(store) if from_id is None else from_id
        sources = conversations.conversation(store, answer_id)[-1].sources
    hint = f"`ask-google history show {answer_id}` shows that answer."
    if not (source := next((each for each in sources if each.n == number), None)):
        has = counted(len(sources), "source") if sources else "no sources"
        raise InputError(f"There is no source {number}: answer {answer_id} has {has}.", hint)
    if not (url := settings.scrubber.url(source.url or "")):
        raise InputError(f"Source {number} has no web address.", hint)
    if not only_print and open_in_browser(url):
        note(f"Opened {settings.scrubber.line(source.title, 70)}.")
    else:
        show(url)
