"""`{% next_judge as judge %}`, with a task if there is one. Load it with `{% load judges %}`."""

from django import template

from portal.pages.next_judge import next_judge

register = template.Library()
register.simple_tag(next_judge)
