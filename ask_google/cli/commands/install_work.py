"""What `install` does. It loads only when `install` runs."""

from ask_google.answering.values import checked
from ask_google.cli.console import note, show
from ask_google.cli.event_loop import run
from ask_google.config.loader import Config
from ask_google.config.value_types import one_of
from ask_google.install.catalog import clients, server_command
from ask_google.install.registration import NeedsHandEdit, register, snippet, unregister


def run_install(config: Config, name: str, *, only_print: bool, remove: bool) -> None:
    known = clients()
    name = checked("CLIENT", name or " ", one_of(*known))
    client = known[name]
    if only_print:
        note(f"{'To remove from' if remove else 'For'} {client.file}:")
        show(snippet(client))
        return
    try:
        if remove:
            show(f"Removed from {name}." if unregister(client) else f"It was not registered with {name}.")
            return
        registration = register(client)
    except NeedsHandEdit:
        show(snippet(client))
        raise
    server = server_command()
    show(f"{'Registered' if registration.is_changed else 'Already registered'} with {name}: {server[0]}")

    from ask_google.install.verification import key_advice, list_tools  # with the MCP SDK

    for line in filter(None, [*key_advice(config, registration.environment), client.advice]):
        note(line)
    show(f"The server starts, and lists: {', '.join(run(list_tools(server, registration.environment)))}")
