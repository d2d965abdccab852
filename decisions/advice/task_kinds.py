"""Labelling a task by the kind of work it asks for, so that a worker's record can be shown by kind."""

from decisions.advice.cascade.asking import decide
from decisions.advice.evaluators.scoring import instructions
from decisions.documents.brief import Brief
from decisions.jev.request import Choice, Request
from decisions.models.evaluators import Capability

Kind = Capability.Kind

_QUESTION = Choice(
    instructions("What kind of work does the brief mainly ask for?"),
    {
        Kind.CODE.value: "Writing, fixing, reviewing or testing a program or a query",
        Kind.EXTRACTION.value: "Pulling given data into another form, or sorting and labelling it",
        Kind.MATHS.value: "Working out a number, a proof or a puzzle",
        Kind.WRITING.value: "Composing or editing prose, copy or ideas",
        Kind.SUMMARY.value: "Shortening a given text",
        Kind.TRANSLATION.value: "Putting a given text into another human language",
        Kind.RESEARCH.value: "Finding, comparing or explaining facts",
        Kind.OTHER.value: "None of the others",
    },
)


def classify(brief_hash: str, brief: Brief) -> Capability:
    """The stored label of a brief, which is asked for if there is none yet. Its kind may stay blank."""
    stored = Capability.objects.filter(brief_hash=brief_hash).first()
    if stored and stored.kind:
        return stored
    if brief.python_checks or brief.javascript_checks:
        # Only code can pass such checks, which takes no judge to see.
        kind, decision = Kind.CODE.value, {"rule": "The brief has checks that run the result as code."}
    else:
        batch = decide(Request.about({"brief": brief.full_text}, {"kind": _QUESTION}))
        kind, decision = batch.answers["kind"].choice or "", batch.provenance()
    label = {"kind": kind, "decision": decision}
    return Capability.objects.update_or_create(brief_hash=brief_hash, defaults=label)[0]
