from django.urls import path

from portal.pages.guardian import feeds, views
from portal.pages.guardian.safe import for_a_safe
from portal.web.lookup import item_paths

urlpatterns = [
    path("guardian/", views.desk, name="guardian"),
    path("guardian/feed.atom", feeds.atom, name="guardian-atom"),
    path("guardian/calendar.ics", feeds.calendar, name="guardian-calendar"),
    *item_paths("guardian/accept/<int:number>/", views.accept, "guardian-accept"),
    *item_paths("guardian/safe/<slug:name>/", for_a_safe, "guardian-safe"),
    *item_paths("guardian/safe/<slug:name>/<int:number>/", for_a_safe, "guardian-safe"),
]
