"""The Bias page keeps its choices."""

import pytest

from tests.helpers import random_held_out
from tests.test_pages import open_page

pytestmark = pytest.mark.slow


def reopened(app, **changes):
    """A new visit that brings along only what the address would hold."""
    names = ("positive", "terms", "bias-tab")
    address = {name: app.session_state[f"chosen:{name}"] for name in names} | changes
    again = open_page("bias")
    for name, value in address.items():
        again.session_state[f"chosen:{name}"] = value
    assert not again.run().exception
    return again


def test_labels_and_uploaded_terms_outlast_a_visit(workspace):
    workspace.datasets.save("odd", random_held_out("ordinal").dataset)
    app = open_page("bias")
    app.multiselect[0].set_value(["3"]).run()
    [box] = [box for box in app.file_uploader if box.label == "Terms"]
    box.set_value(("mine.txt", b"post\n", "text/plain")).run()

    again = reopened(app)
    assert again.multiselect[0].value == ["3"]
    assert any("by 1 term" in each.value for each in again.caption)

    stale = reopened(app, terms="gone", positive='["no such label"]')
    assert "no longer on this server" in stale.warning[0].value
    assert stale.multiselect[0].value == ["2", "3"]
