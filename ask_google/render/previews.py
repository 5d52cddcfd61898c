"""What would leave the machine, for `--dry-run`. The intake has cleaned it, so it is shown as it is."""

from typing import Any

from ask_google.models import Message, Preview


def preview_object(preview: Preview) -> dict[str, Any]:
    return {**preview.fields, "messages": list(map(_message_object, preview.messages))}


def preview_text(preview: Preview) -> str:
    head = "\n".join(f"{name}: {value}" for name, value in preview.fields.items())
    return "\n\n".join([head, *map(_message_text, preview.messages)])


def _message_object(message: Message) -> dict[str, Any]:
    files = [{"name": each.name, "type": each.mime_type, "bytes": len(each.data)} for each in message.attachments]
    return {"role": message.role, "text": message.text} | ({"attachments": files} if files else {})


def _message_text(message: Message) -> str:
    files = (f"({each.name}: {each.mime_type}, {len(each.data):,} bytes)" for each in message.attachments)
    return "\n".join([f"[{message.role}]", *files, message.text])
