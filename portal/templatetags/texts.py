"""Text that someone else wrote."""

import json

from django import template
from django.utils.html import conditional_escape, escape, format_html

from decisions.text import reveal
from portal.pages.prose import mark_hidden, render_markdown

register = template.Library()


@register.filter
def outside(text: object) -> str:
    """Inline text, with hidden characters spelled out and its direction kept from the text around it."""
    return format_html("<bdi>{}</bdi>", mark_hidden(conditional_escape("" if text is None else str(text))))


@register.filter
def revealed(text: object) -> str:
    """For `<title>`, `<option>` and attributes, where no markup can go."""
    return reveal("" if text is None else str(text))


@register.filter
def markdown(text: str | None) -> str:
    return render_markdown(text or "")


@register.filter
def pretty_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str)


@register.simple_tag
def code(text: object, label: str = "code") -> str:
    """A block of text whose button copies what is shown, so that a paste holds no hidden character."""
    return format_html(
        '<div class="code"><pre tabindex="0"><code>{}</code></pre>'
        '<button type="button" class="copy needs-script" aria-label="Copy {}"></button></div>',
        mark_hidden(escape(text)),
        label,
    )


@register.inclusion_tag("components/document.html")
def document(text: str, label: str = "text") -> dict[str, str]:
    """Markdown, with its source folded away below it."""
    return {"text": text, "label": label}
