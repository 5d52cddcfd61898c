"""The `ask` function, and the client that its calls share so that a loop of them connects only once."""

import atexit
import os
from contextlib import suppress
from typing import NamedTuple, Unpack

from ask_google.answering.options import OptionsBesideSchema
from ask_google.client.answer import Answer, DataT
from ask_google.client.client import Client, OnProgress, Schema
from ask_google.config.loader import load_config
from ask_google.config.settings import Settings
from ask_google.system.loop_thread import is_in_loop_thread


def ask(
    question: str,
    *,
    schema: type[DataT] | Schema = None,
    on_progress: OnProgress = None,
    **options: Unpack[OptionsBesideSchema],
) -> Answer[DataT]:
    """Answer one question from the live web, with citations. Each call reads the settings again."""
    settings = load_config().require()
    # Only the default engine stays open between calls. A browser would keep its window, and its profile locked.
    is_default_engine = settings.engine == Settings.engine
    # This may be a call from an async callback, which runs on the shared client's loop. That cannot wait for itself.
    if not is_default_engine or is_in_loop_thread():
        with Client(settings) as client:
            return client.ask_sync(question, schema=schema, on_progress=on_progress, **options)
    try:
        return _shared.client_for(settings).ask_sync(question, schema=schema, on_progress=on_progress, **options)
    except BaseException:
        # The cure may lie outside the settings, in a certificate or a sign-in that only a new client would read.
        _shared.close()
        raise


class _ConfiguredClient(NamedTuple):
    """A client, and everything that it was made from."""

    client: Client
    configuration: dict[str, object]


class _SharedClient:
    """Holds the latest client. It needs no lock, since a client that is closed or replaced finishes its calls."""

    def __init__(self) -> None:
        self._latest: _ConfiguredClient | None = None

    def client_for(self, settings: Settings) -> Client:
        """Return the latest client, or a new one if the settings or the environment have changed since."""
        configuration = {
            **vars(settings),
            "scrubber": settings.scrubber.secrets,  # Two scrubbers are never equal, but their patterns can be.
            "environment": dict(os.environ),  # Proxies and Google's credentials are read from here.
        }
        latest = self._latest
        if latest is None or latest.configuration != configuration:
            latest = _ConfiguredClient(Client(settings), configuration)
            self._latest = latest
        return latest.client

    def close(self) -> None:
        """Close the latest client, so that the next call makes a new one."""
        latest = self._latest
        self._latest = None
        if latest is not None:
            # Closing may have to start a thread, which Python refuses to do while it exits.
            with suppress(RuntimeError):
                latest.client.close()


_shared = _SharedClient()
# Closing makes a last try at saving any usage that a busy store has not taken.
atexit.register(_shared.close)
