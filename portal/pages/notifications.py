"""A signed-in person's notifications, and the two links in their messages, which need no sign-in."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from governance.models import Subscription, Task
from governance.models.notifications import Medium
from governance.notifications import subscribing
from governance.notifications.subscribing import SubscriptionRefused, Topics
from portal.accounts.sign_in import viewer_of
from portal.presenters.notifications import present_subscription, present_subscriptions
from portal.web.lookup import row_or_404
from portal.web.throttling import client_of

page_or_form = require_http_methods(["GET", "HEAD", "POST"])
_TASK = re.compile(r"#?([0-9]{1,12})|\S*?(?:/sets/(0x[0-9a-fA-F]{40}))?/tasks/([0-9]{1,12})/?")


def _task_named(word: str) -> Task:
    """By its number, or by the address of its page, which also names an earlier contract set."""
    if not (found := _TASK.fullmatch(word)):
        raise Http404("Give each task's number, or the address of its page.")
    return row_or_404(Task, int(found[1] or found[3]), found[2])


def _typed(tasks: Collection[Task]) -> str:
    return ", ".join(str(task.number) if task.in_active_set else task.permanent_url for task in tasks)


class TopicsForm(forms.Form):
    own_address = forms.BooleanField(
        label="My address",
        required=False,
        help_text="Hires, grades, disputes, payments, refunds, decisions on my proposals, and my deadlines.",
    )
    changes = forms.BooleanField(
        label="Queued changes", required=False, help_text="Each is queued, about to run, run or vetoed."
    )
    tasks = forms.CharField(
        label="Any tasks", required=False, max_length=8_000, help_text="Their numbers, as in 7, 12."
    )

    def clean_tasks(self) -> list[Task]:
        words = dict.fromkeys(re.findall(r"[^\s,;]+", self.cleaned_data["tasks"]))
        try:
            return [_task_named(word) for word in [*words][: subscribing.MOST_TASKS + 1]]
        except Http404 as error:
            raise forms.ValidationError(str(error)) from None

    def submit(self, save: Callable[[Topics], Any]) -> bool:
        """Call `save` if the form is valid. False, with the cause among its errors, if nothing was saved."""
        if self.is_valid():
            try:
                save(Topics(*(self.cleaned_data[name] for name in ("own_address", "changes", "tasks"))))
            except SubscriptionRefused as refusal:
                self.add_error(refusal.field or None, str(refusal))
        return self.is_valid()


class SubscribeForm(TopicsForm):
    medium = forms.ChoiceField(
        label="Send by", choices=lambda: [(each.value, each.label) for each in subscribing.media_on_offer()]
    )
    destination = forms.CharField(
        label="E-mail address or webhook URL",
        help_text="It gets a link to confirm, and nothing else until that is opened.",
        widget=forms.TextInput({"autocapitalize": "none", "spellcheck": "false"}),
    )
    field_order = ("medium", "destination")


def _signed_out(request: HttpRequest) -> HttpResponse:
    return render(request, "notifications/signed_out.html", status=403 if request.method == "POST" else 200)


@page_or_form
@never_cache
def subscription_list(request: HttpRequest) -> HttpResponse:
    """With `?task=`, it offers to follow that task."""
    if not (owner := viewer_of(request)):
        return _signed_out(request)
    task = _task_named(request.GET["task"]) if "task" in request.GET else None
    initial = {"tasks": _typed([task])} if task else {"own_address": True}
    form = SubscribeForm(request.POST if request.method == "POST" else None, initial=initial)

    def subscribe(topics: Topics) -> None:
        given = form.cleaned_data
        subscribing.subscribe(owner, given["medium"], given["destination"], topics, client_of(request))

    if form.submit(subscribe):
        return redirect(Subscription.objects.filter(owner=owner).latest("id"))
    context = {"form": form, "task": task, "subscriptions": present_subscriptions(owner)}
    return render(request, "notifications/list.html", context)


@page_or_form
@never_cache
def subscription_page(request: HttpRequest, number: int) -> HttpResponse:
    if not (owner := viewer_of(request)):
        return _signed_out(request)
    if not (subscription := Subscription.objects.filter(owner=owner, id=number).first()):
        raise Http404("You have no such subscription. It may have been ended.")
    presented, action = present_subscription(subscription), request.POST.get("action")
    topics = presented.topics
    initial = {"own_address": topics.own_address, "changes": topics.changes, "tasks": _typed(topics.tasks)}
    form = TopicsForm(request.POST if action == "save" else None, initial=initial)
    try:
        match action:
            case "remove":
                subscription.delete()
                messages.success(request, f"Nothing more is sent to {subscription}.")
                return redirect("notifications")
            case "restart":
                subscribing.restart(subscription, client_of(request))
            case "follow":
                task = _task_named(request.POST.get("task", ""))
                subscribing.follow(subscription, replace(topics, tasks=[*topics.tasks, task]))
                messages.success(request, f"You follow {str(task).lower()}.")
            case "save" if form.submit(lambda chosen: subscribing.follow(subscription, chosen)):
                messages.success(request, "Saved.")
            case _:
                is_on_a_page = subscription.medium == Medium.EMAIL and not settings.EMAIL_HOST
                context = {"presented": presented, "form": form, "mail_is_on_a_page": is_on_a_page}
                return render(request, "notifications/subscription.html", context)
    except SubscriptionRefused as refusal:
        messages.error(request, str(refusal))
    return redirect(subscription)


# The token is the proof, so these need no CSRF token, which a mail program or a webhook's server lacks.
# Only a POST changes anything, since mail scanners and chat previews open every link.


@csrf_exempt
@page_or_form
@never_cache
def confirm(request: HttpRequest, token: str) -> HttpResponse:
    if not (subscription := Subscription.objects.filter(token=token).first()):
        raise Http404("This link has expired, or its subscription was ended.")
    if request.method == "POST":
        subscribing.confirm(subscription)
    return render(request, "notifications/confirm.html", {"presented": present_subscription(subscription)})


@csrf_exempt
@page_or_form
@never_cache
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    found = Subscription.objects.filter(token=token)
    if request.method == "POST":
        found.delete()
    return render(request, "notifications/unsubscribe.html", {"subscription": found.first()})
