from sqlalchemy import event

from surefix.service.sites import ap_overrides
from surefix.service.sites.ap_overrides import Override


def list_overrides(db):
    return [(row.ap, row.excluded, row.replaces) for row in ap_overrides.list_ap_overrides(db, "a")]


def test_excluding_a_radio_and_undoing_it_keeps_the_replacement_of_a_sibling(db):
    ap_overrides.put_ap_override(db, "a", "new", [], excluded=False, replaces="old")
    ap_overrides.put_ap_override(db, "a", "guest", ["new", "staff"], excluded=True, replaces=None)
    assert list_overrides(db) == [("guest", True, None), ("new", True, "old"), ("staff", True, None)]
    ap_overrides.delete_ap_override(db, "a", "guest", ["new", "staff"])
    assert list_overrides(db) == [("new", False, "old")]


def test_statement_count_does_not_grow_with_the_overrides(db):
    statements = []
    event.listen(db.engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))
    with db.write() as session:
        overrides = [Override(f"new {index}", False, f"old {index}") for index in range(500)]
        ap_overrides.store_ap_overrides(session, "a", overrides)
    assert len(statements) < 10
    assert list_overrides(db) == sorted(overrides)
