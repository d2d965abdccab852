from django.urls import URLPattern, URLResolver, path, re_path

from portal.actions.registry import ACTIONS
from portal.pages import (
    accounts,
    actions,
    constitution,
    decisions,
    guardian,
    history,
    market,
    notifications,
    proposals,
    status,
    wallet,
)
from portal.presenters.workers import NAME_PATTERN
from portal.web.lookup import item_paths
from portal.web.throttling import throttled

_ACCOUNT = "^accounts/(?P<address>0x[0-9a-fA-F]{40})/"

urlpatterns: list[URLPattern | URLResolver] = [
    path("", market.home, name="home"),
    path("tasks/", market.task_list, name="tasks"),
    *item_paths("tasks/<int:number>/", market.task_page, "task"),
    *item_paths("tasks/<int:number>/result.txt", market.download, "task-result"),
    path("workers/", market.worker_list, name="workers"),
    re_path(rf"^workers/(?P<name>{NAME_PATTERN})/$", market.worker_page, name="worker"),
    path("search/", market.search_page, name="search"),
    path("decisions/", decisions.decision_list, name="decisions"),
    *item_paths("decisions/<int:number>/", decisions.decision_page, "decision"),
    path("quality/", decisions.quality_page, name="quality"),
    path("quality/<int:number>/", decisions.report_page, name="quality-report"),
    path("review/", decisions.review_page, name="review"),
    path("proposals/", proposals.proposal_list, {"applications": False}, name="proposals"),
    path("applications/", proposals.proposal_list, {"applications": True}, name="applications"),
    *item_paths("proposals/<int:number>/", proposals.proposal_page, "proposal"),
    *item_paths("applications/<int:number>/", proposals.proposal_page, "application"),
    path("proposals/motions/", proposals.motion_list, name="motions"),
    path("proposals/motions/<int:number>/", proposals.motion_page, name="motion"),
    path("changes/", proposals.change_list, name="changes"),
    *item_paths("changes/<int:number>/", proposals.change_page, "change"),
    *item_paths("proposals/<int:number>/objections/", proposals.proposal_objections, "proposal-objections"),
    *item_paths(
        "applications/<int:number>/objections/", proposals.proposal_objections, "application-objections"
    ),
    *item_paths("changes/<int:number>/objections/", proposals.change_objections, "change-objections"),
    path("constitution/", constitution.constitution_page, name="constitution"),
    path("constitution/versions/", constitution.versions_page, name="constitution-versions"),
    re_path(
        r"^constitution/(?P<digest>0x[0-9a-fA-F]{64})\.toml$",
        constitution.constitution_file,
        name="constitution-file",
    ),
    re_path(
        r"^constitution/(?P<digest>0x[0-9a-fA-F]{64})/$", constitution.constitution_page, name="constitution"
    ),
    *item_paths("treasury/", history.treasury_page, "treasury"),
    *item_paths("settings/", history.settings_page, "settings"),
    *item_paths("settings/<slug:setting>/", history.setting_page, "setting"),
    path("questions/", constitution.questions_page, name="questions"),
    path("me/", accounts.me, name="me"),
    path("me/notifications/", notifications.subscription_list, name="notifications"),
    path("me/notifications/<int:number>/", notifications.subscription_page),
    path("me/notifications/confirm/<slug:token>/", notifications.confirm),
    path("me/notifications/end/<slug:token>/", notifications.unsubscribe),
    re_path(rf"{_ACCOUNT}$", accounts.account_page, name="account"),
    re_path(rf"{_ACCOUNT}money/$", accounts.money, name="money"),
    re_path(rf"{_ACCOUNT}feed\.atom$", accounts.feed, name="feed"),
    path("accounts/login/", throttled("sign-in")(accounts.StaffLogin.as_view()), name="login"),
    path("accounts/token/", wallet.token),
    path("accounts/challenge/", wallet.challenge),
    path("accounts/sign-in/", wallet.sign_in),
    path("accounts/sign-out/", wallet.sign_out, name="logout"),
    path("accounts/practice-wallet/", wallet.practice_wallet),
    path("actions/progress/", actions.progress),
    *item_paths("actions/<slug:name>/", actions.action_page, "action"),
    *item_paths("actions/<slug:name>/<int:number>/", actions.action_page, "action"),
    *(
        path(each.path[1:], actions.action_page, {"name": name})
        for name, each in ACTIONS.items()
        if each.path
    ),
    path("status/", status.status_page, name="status"),
    path("guardian/", guardian.desk, name="guardian"),
    path("guardian/feed.atom", guardian.atom, name="guardian-atom"),
    path("guardian/calendar.ics", guardian.calendar, name="guardian-calendar"),
    *item_paths("guardian/accept/<int:number>/", guardian.accept, "guardian-accept"),
    *item_paths("guardian/safe/<slug:name>/", guardian.for_a_safe, "guardian-safe"),
    *item_paths("guardian/safe/<slug:name>/<int:number>/", guardian.for_a_safe, "guardian-safe"),
]
