"""Telling people what concerns them, by e-mail or webhook.

    feed of events -> notices -> a delivery in the outbox -> a message -> a mail server or a URL

`subscribing` says who follows what. `notices` decides who hears of each event and deadline, in the words of
`wording`. `sending` gathers notices into deliveries, and `messages` writes each in its medium's form.

To tell people of a new event, add one entry to `wording.WORDINGS`, and its row to `docs/notifications.md`.
"""
