"""The public pages: views that pass presenters to templates. `docs/pages.md` shows how to add one."""
