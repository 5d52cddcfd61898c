"""A request as `--dry-run` shows it. The intake has cleaned it already, so it is shown exactly as it would be sent."""

from typing import Any

from ask_google.models import Attachment, Message, Preview


def preview_object(preview: Preview) -> dict[str, Any]:
    """Return the request as a JSON object. An attachment is described, and its bytes are left out."""
    messages = [_message_object(message) for message in preview.messages]
    return {**preview.fields, "messages": messages}


def preview_text(preview: Preview) -> str:
    """Return the request as plain text: its fields, and then each message under its role."""
    fields = "\n".join(f"{name}: {value}" for name, value in preview.fields.items())
    messages = [_message_text(message) for message in preview.messages]
    return "\n\n".join([fields, *messages])


def _message_object(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": message.role, "text": message.text}
    if message.attachments:
        fields["attachments"] = [_attachment_object(attachment) for attachment in message.attachments]
    return fields


def _attachment_object(attachment: Attachment) -> dict[str, Any]:
    return {"name": attachment.name, "type": attachment.mime_type, "bytes": len(attachment.data)}


def _message_text(message: Message) -> str:
    lines = [f"[{message.role}]"]
    for attachment in message.attachments:
        lines.append(f"({attachment.name}: {attachment.mime_type}, {len(attachment.data):,} bytes)")
    lines.append(message.text)
    return "\n".join(lines)
