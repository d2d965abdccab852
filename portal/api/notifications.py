"""A signed-in wallet's subscriptions."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.models import Subscription, Task
from governance.models.notifications import Medium, SubscriptionState
from governance.notifications import subscribing
from governance.notifications.subscribing import MOST_TASKS, SubscriptionRefused, Topics
from portal.accounts.sign_in import viewer_of
from portal.api.errors import Conflict
from portal.api.queries import checked_body
from portal.api.serializers import BoardField, CamelCaseSerializer, OptionalTextField, Serializer, camel
from portal.presenters.notifications import present_subscription, present_subscriptions
from portal.web.lookup import row_or_404
from portal.web.throttling import client_of


class TaskToFollowSerializer(CamelCaseSerializer):
    id = serializers.IntegerField(min_value=1)
    set = serializers.CharField(required=False, help_text="Its task board, if that is not the active one.")


class TopicsSerializer(CamelCaseSerializer):
    """What to follow. Whatever is left out is not followed."""

    own_address = serializers.BooleanField(default=False)
    changes = serializers.BooleanField(default=False, help_text="Every queued change.")
    tasks = serializers.ListField(child=TaskToFollowSerializer(), max_length=MOST_TASKS, default=list)


class SubscribeSerializer(TopicsSerializer):
    """Where to send, and what to follow."""

    medium = serializers.ChoiceField(Medium.values)
    destination = serializers.CharField(help_text="An e-mail address, or a public https URL.")


class FollowedTaskSerializer(CamelCaseSerializer):
    id = serializers.IntegerField(source="number")
    set = BoardField(source="set_number")


class SubscriptionSerializer(CamelCaseSerializer):
    id = serializers.IntegerField(source="subscription.id")
    medium = serializers.ChoiceField(Medium.values, source="subscription.medium")
    destination = serializers.CharField(source="subscription.destination")
    state = serializers.ChoiceField(SubscriptionState.values, source="subscription.state")
    own_address = serializers.BooleanField(source="topics.own_address")
    changes = serializers.BooleanField(source="topics.changes")
    tasks = FollowedTaskSerializer(source="topics.tasks", many=True)
    signing_secret = OptionalTextField(help_text="For a signed webhook.")


class SubscriptionListSerializer(CamelCaseSerializer):
    next = serializers.CharField(allow_null=True, help_text="Always null: they fit on one page.")
    results = SubscriptionSerializer(many=True)


class DeliveryOutcomeSerializer(CamelCaseSerializer):
    subject = serializers.CharField()
    state = serializers.ChoiceField(["waiting", "retrying", "sent", "failed"])
    outcome = OptionalTextField(help_text="How its last try went.")
    attempts = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    next_try_at = serializers.DateTimeField(allow_null=True)


class SubscriptionDetailSerializer(SubscriptionSerializer):
    deliveries = DeliveryOutcomeSerializer(many=True, help_text="The latest, newest first.")


class IsWallet(BasePermission):
    message = "This needs a wallet's sign-in."

    def has_permission(self, request: Request, view: APIView) -> bool:
        return bool(viewer_of(request))


class SubscriberView(APIView):
    permission_classes = [IsWallet]

    @property
    def owner(self) -> str:
        return viewer_of(self.request) or ""

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, SubscriptionRefused):
            exc = Conflict({camel(exc.field): str(exc)} if exc.field else str(exc))
        return super().handle_exception(exc)

    def given(self, shape: type[Serializer]) -> tuple[dict[str, Any], Topics]:
        data = checked_body(self.request, shape)
        tasks = [row_or_404(Task, each["id"], each.get("set")) for each in data["tasks"]]
        return data, Topics(data["own_address"], data["changes"], tasks)

    def subscription(self, id: int) -> Subscription:
        if found := Subscription.objects.filter(owner=self.owner, id=id).first():
            return found
        raise NotFound("You have no such subscription.")


def _detail(subscription: Subscription, status: int = 200) -> Response:
    return Response(SubscriptionDetailSerializer(present_subscription(subscription)).data, status)


class Subscriptions(SubscriberView):
    @extend_schema(operation_id="subscriptions_list", responses=SubscriptionListSerializer)
    def get(self, request: Request) -> Response:
        """Where the signed-in wallet is notified."""
        page = {"next": None, "results": present_subscriptions(self.owner)}
        return Response(SubscriptionListSerializer(page).data)

    @extend_schema(request=SubscribeSerializer, responses={201: SubscriptionDetailSerializer})
    def post(self, request: Request) -> Response:
        """Add a destination. It gets a link to confirm, and nothing else until that is posted to."""
        data, topics = self.given(SubscribeSerializer)
        made = subscribing.subscribe(
            self.owner, data["medium"], data["destination"], topics, client_of(request)
        )
        return _detail(made, 201)


class OneSubscription(SubscriberView):
    @extend_schema(responses=SubscriptionDetailSerializer)
    def get(self, request: Request, id: int) -> Response:
        """A subscription, with how its latest deliveries went."""
        return _detail(self.subscription(id))

    @extend_schema(request=TopicsSerializer, responses=SubscriptionDetailSerializer)
    def put(self, request: Request, id: int) -> Response:
        """Replace what it follows."""
        subscription = self.subscription(id)
        subscribing.follow(subscription, self.given(TopicsSerializer)[1])
        return _detail(subscription)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int) -> Response:
        """End it."""
        self.subscription(id).delete()
        return Response(status=204)


class RestartSubscription(SubscriberView):
    @extend_schema(request=None, responses=SubscriptionDetailSerializer)
    def post(self, request: Request, id: int) -> Response:
        """Send the link to confirm again, resume after it was stopped, or retry a failing delivery now."""
        subscription = self.subscription(id)
        subscribing.restart(subscription, client_of(request))
        return _detail(subscription)
