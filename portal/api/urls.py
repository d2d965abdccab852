from django.urls import include, path
from rest_framework.routers import SimpleRouter

from portal.api import transactions
from portal.api.changes import Changes, Guardian, SafeTransactions
from portal.api.constitution import ConstitutionVersions, CurrentConstitution, LiveSettings, Questions
from portal.api.decisions import Decisions
from portal.api.events import Events
from portal.api.exports import Exports
from portal.api.history import (
    SettingHistoryView,
    TreasuryDaysView,
    TreasuryEntriesView,
    TreasuryExportView,
    TreasuryView,
)
from portal.api.network import NetworkTotals, NetworkView, Search
from portal.api.notifications import OneSubscription, RestartSubscription, Subscriptions
from portal.api.objections import ChangeObjections, ProposalObjections
from portal.api.posted import PostedTasks
from portal.api.proposals import Applications, Motions, Proposals
from portal.api.reference import reference
from portal.api.schema import schema
from portal.api.status import StatusView
from portal.api.tasks import Tasks
from portal.api.workers import AccountAgenda, Workers

router = SimpleRouter(use_regex_path=False)
router.register("tasks", Tasks, "task")
router.register("workers", Workers, "worker")
router.register("proposals", Proposals, "proposal")
router.register("applications", Applications, "application")
router.register("changes", Changes, "change")
router.register("decisions", Decisions, "decision")
# Each of these is also served under the address of one contract set.
of_a_set = [
    *router.urls,
    path("proposals/<int:id>/objections/", ProposalObjections.as_view()),
    path("changes/<int:id>/objections/", ChangeObjections.as_view()),
    path("decisions.csv", Exports.as_view({"get": "as_csv"})),
    path("decisions.jsonl", Exports.as_view({"get": "as_json_lines"})),
    path("settings/", LiveSettings.as_view()),
    path("settings/history/", SettingHistoryView.as_view({"get": "list"})),
    path("settings/history.csv", SettingHistoryView.as_view({"get": "as_csv"})),
    path("treasury/", TreasuryView.as_view()),
    path("treasury/days.csv", TreasuryDaysView.as_view()),
    path("treasury/entries/", TreasuryEntriesView.as_view({"get": "list"})),
    path("treasury/entries.csv", TreasuryExportView.as_view({"get": "as_csv"})),
]

endpoints = [
    path("network/", NetworkView.as_view()),
    path("totals/", NetworkTotals.as_view()),
    path("status/", StatusView.as_view()),
    *of_a_set,
    path("sets/<board>/", include(of_a_set)),
    path("motions/", Motions.as_view()),
    path("guardian/", Guardian.as_view()),
    path("guardian/signing/", SafeTransactions.as_view()),
    path("constitution/", CurrentConstitution.as_view()),
    path("constitution/versions/", ConstitutionVersions.as_view()),
    path("questions/", Questions.as_view()),
    path("accounts/<address>/", AccountAgenda.as_view()),
    path("events/", Events.as_view()),
    path("subscriptions/", Subscriptions.as_view()),
    path("subscriptions/<int:id>/", OneSubscription.as_view()),
    path("subscriptions/<int:id>/restart/", RestartSubscription.as_view()),
    path("accounts/<address>/tasks.csv", PostedTasks.as_view({"get": "as_csv"}), name="posted-csv"),
    path(
        "accounts/<address>/tasks.jsonl", PostedTasks.as_view({"get": "as_json_lines"}), name="posted-jsonl"
    ),
    path("search/", Search.as_view()),
    *transactions.urlpatterns,
]

urlpatterns = [
    path("api/", reference, name="api-reference"),
    path("api/v1/schema/", schema, name="api-schema"),
    path("api/v1/", include((endpoints, "api"))),
]
