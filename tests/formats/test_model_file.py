import io
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from surefix.engine.locator import Locator
from surefix.engine.training import train
from surefix.errors import InputError
from surefix.formats import model_file
from surefix.formats.model_file import container, dump_model, parse_model, schema
from surefix.simulator import Building
from tests.engine.support import scan_random_points


@pytest.fixture
def building():
    return Building(1, aps=4, size_m=(10.0, 6.0))


@pytest.fixture(scope="module")
def model():
    return train(Building(1, aps=4, size_m=(10.0, 6.0)).survey(2, 3))


@pytest.fixture(scope="module")
def saved(model):
    return dump_model(model)


def test_a_loaded_model_gives_the_same_fixes(model, saved, building):
    test = scan_random_points(building, 40)
    before, after = (Locator(m).locate_all(test, ranged=2) for m in (model, parse_model(saved)))
    assert before.ranged == after.ranged
    assert np.array_equal(before.xy_m, after.xy_m, equal_nan=True)
    assert np.array_equal(before.half_m, after.half_m, equal_nan=True)


@given(st.data())
def test_a_cut_or_flipped_file_is_refused_or_unharmed(saved, data):
    at = data.draw(st.integers(0, len(saved) - 1) | st.integers(len(saved) - 3000, len(saved) - 1))
    with pytest.raises(InputError, match="damaged"):
        parse_model(saved[:at])
    try:
        loaded = parse_model(saved[:at] + bytes([saved[at] ^ 0x10]) + saved[at + 1 :])
    except InputError:
        return
    assert np.array_equal(
        loaded.estimator.likelihood.tree.signal_rows, parse_model(saved).estimator.likelihood.tree.signal_rows
    )


def test_pickles_are_refused():
    inside = io.BytesIO()
    np.savez(inside, document=np.array([{}], object))
    for data in (pickle.dumps({}), inside.getvalue(), b"scan_id,ap\n"):
        with pytest.raises(InputError, match="not a Surefix model"):
            parse_model(data)


def test_a_newer_format_says_to_upgrade(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        data = dump_model(model)
    with pytest.raises(InputError, match="upgrade Surefix"):
        parse_model(data)


def test_a_path_is_written_and_read_and_named_in_an_error(model, tmp_path):
    model_file.save_model(model, str(tmp_path / "site.model"))
    assert model_file.load_model(str(tmp_path / "site.model")).aps == model.aps
    (tmp_path / "site.model").write_text("scan_id,ap")
    with pytest.raises(InputError, match=r"site\.model: this is not a Surefix model"):
        model_file.load_model(tmp_path / "site.model")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda document: document["bins"].pop(), "calibration bin is missing"),
        (lambda document: document.pop("outlier_limit"), "outlier_limit is not of type float"),
        (lambda document: document["estimator"]["tree"]["row_ap"].fill(99), "row_ap has an index outside"),
        (lambda document: document["estimator"]["tree"]["cell_child"].fill(10**6), "tables do not match"),
        (lambda document: document["ranging_plan"].update(price=np.zeros(1)), "price has shape"),
    ],
)
def test_an_inconsistent_document_is_refused_with_the_reason(saved, change, reason):
    document = container.unpack_document(saved).fields
    change(document)
    with pytest.raises(InputError, match=reason):
        parse_model(container.pack_document(document))


def test_a_programming_error_is_not_reported_as_damage(saved, monkeypatch):
    monkeypatch.setattr(schema, "HeldOut", None)
    with pytest.raises(TypeError):
        parse_model(saved)
