"""Who may use the operator's endpoints, and how the logic's refusals reach them."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import Direction
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.generics import GenericAPIView
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from decisions.advice.errors import AdviceError, CheckRunning, InvalidField, StaleWrite, UnknownDataset
from portal.api.errors import Conflict
from portal.api.schema import Schema
from portal.operator.models import ApiToken
from portal.operator.tokens import is_staff, token_for


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, ApiToken] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() not in ("bearer", "token"):
            return None
        if token := token_for(secret):
            return AnonymousUser(), token
        raise exceptions.AuthenticationFailed("That token is unknown, or has been revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "operatorToken"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {
            "type": "http",
            "scheme": "bearer",
            "description": "From /operator/tokens/ or `token create`.",
        }


class IsOperator(BasePermission):
    message = "This needs a staff login or an API token. A wallet's sign-in is neither."

    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.auth, ApiToken) or is_staff(request.user)


class OperatorSchema(Schema):
    def get_tags(self) -> list[str]:
        return ["operator"]

    def _get_response_bodies(self, direction: Direction = "response") -> dict[str, Any]:
        responses = super()._get_response_bodies(direction)
        return {**responses, "401": {**responses["403"], "description": "This needs an API token."}}


class OperatorView(GenericAPIView[Any]):
    authentication_classes = [TokenAuthentication, SessionAuthentication]
    permission_classes = [IsOperator]
    schema = OperatorSchema()

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, InvalidField):
            exc = exceptions.ValidationError({exc.field: str(exc)} if exc.field else str(exc))
        elif isinstance(exc, UnknownDataset):
            exc = exceptions.NotFound(str(exc))
        elif isinstance(exc, StaleWrite | CheckRunning):
            exc = Conflict(str(exc))
        elif isinstance(exc, AdviceError):
            exc = exceptions.ValidationError(str(exc))
        return super().handle_exception(exc)

    def body(self) -> dict[str, Any]:
        """For input that the logic checks by itself."""
        if not isinstance(self.request.data, dict):
            raise exceptions.ValidationError("The body must be a JSON object.")
        return self.request.data
