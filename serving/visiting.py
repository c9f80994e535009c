"""Gives a visitor the gate that the settings ask for: one in this process, or the service."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from jsgate.decision import Page
from jsgate.gate import Gate
from jsgate.memory import SiteMemory
from jsgate.model.registry import awaits_first_champion
from jsgate.visit.settings import GateSettings
from jsgate.visit.visitor import Decider, Visitor
from jsgate.web.fetch.fetched import Fetched


@contextmanager
def open_visitor(settings: GateSettings, count: Callable[[str], object] = bool) -> Iterator[Visitor]:
    """`count` is given the name of each event, such as `action/render`."""
    with ExitStack() as stack:
        gate: Decider
        if settings.service:
            from jsgate.serving.client import Client

            gate = stack.enter_context(Client(settings.service, settings.token))
        else:
            memory = SiteMemory.from_options(settings)
            model = None if settings.save_rows and awaits_first_champion(settings.model) else settings.model
            gate = Gate(model, memory=memory and stack.enter_context(memory), save_rows=settings.save_rows)
            if gate.rows:
                stack.callback(gate.rows.flush)
        save_audit = None
        if settings.save_audits:
            from jsgate.serving.audits import AuditArchive

            save_audit = stack.enter_context(AuditArchive(settings.save_audits)).save
        yield stack.enter_context(closing(Visitor(settings, gate, count, save_audit)))


def page_of(fetched: Fetched) -> Page:
    return Page(
        fetched.body,
        fetched.final_url,
        fetched.content_type,
        fetched.status,
        fetched.location,
        fetched.headers,
    )
