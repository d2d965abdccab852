"""Components whose markup is too easy to get wrong by hand, and text that someone else wrote."""

import json
from collections.abc import Iterable
from typing import Any

from django import template
from django.forms import BaseForm
from django.template import Context
from django.utils.html import conditional_escape, format_html

from decisions.text import reveal
from portal.presenters.judges import next_judge
from portal.presenters.plots import Plot
from portal.web.highlighting import as_json, highlight
from portal.web.markdown import mark_hidden, render_markdown
from portal.web.paging import Page

register = template.Library()
register.simple_tag(next_judge)


@register.simple_tag
def badge(label: object, tone: str = "neutral") -> str:
    return format_html('<span class="badge tone-{}">{}</span>', tone, label)


@register.inclusion_tag("components/bar.html")
def bar(label: str, value: int, threshold: int | None = None, tone: str = "") -> dict[str, object]:
    """A probability in basis points. Against a threshold, its default tone says whether it gets there."""
    if not tone:
        tone = "info" if threshold is None else "good" if value >= threshold else "bad"
    return {"label": label, "value": value, "threshold": threshold, "tone": tone}


@register.inclusion_tag("components/plot.html")
def plot(shapes: Plot) -> dict[str, object]:
    return {"plot": shapes}


@register.inclusion_tag("components/before_after.html")
def before_after(rows: Iterable[object]) -> dict[str, object]:
    """Each row has a `label`, a `before` and an `after`, already in human units."""
    return {"rows": rows}


@register.inclusion_tag("components/filters.html", takes_context=True)
def filters(context: Context, form: BaseForm) -> dict[str, object]:
    return {"form": form, "path": context["request"].path}


@register.inclusion_tag("components/pager.html")
def pager(page: Page[Any], previous: str = "Newer", next: str = "Older") -> dict[str, object]:
    return {"page": page, "previous": previous, "next": next}


@register.simple_tag(takes_context=True)
def live(context: Context, element_id: str, every: int = 5, url: str = "") -> str:
    """The attributes, `id` among them, of an element that refreshes itself from this page, or from `url`."""
    return format_html(
        'id="{0}" data-live hx-get="{1}" hx-trigger="every {2}s, refresh from:body" '
        'hx-select="#{0}" hx-swap="outerHTML" hx-headers="{3}"',
        element_id,
        url or context["request"].get_full_path(),
        every,
        '{"X-Live": "1"}',
    )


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
def code(text: object, label: str = "code", language: str = "") -> str:
    """A block of text whose button copies what is shown, so that a paste holds no hidden character."""
    return format_html(
        '<div class="code"><pre tabindex="0"><code>{}</code></pre>'
        '<button type="button" class="copy needs-script" aria-label="Copy {}"></button></div>',
        mark_hidden(highlight(str(text), language)),
        label,
    )


@register.inclusion_tag("components/document.html")
def document(text: str, label: str = "text") -> dict[str, str | None]:
    """Markdown or JSON, with its source folded away below it."""
    return {"text": text, "label": label, "json": as_json(text)}
