"""What would leave the machine, for `--dry-run`. The intake has cleaned it, so it is shown as it is."""

from typing import Any

from ask_google.models import Preview


def preview_object(preview: Preview) -> dict[str, Any]:
    return {**preview.fields, "messages": [vars(message) for message in preview.messages]}


def preview_text(preview: Preview) -> str:
    head = "\n".join(f"{name}: {value}" for name, value in preview.fields.items())
    return "\n\n".join([head, *(f"[{message.role}]\n{message.text}" for message in preview.messages)])
