import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from procmine import example_path

pytestmark = pytest.mark.xdist_group("browser")

# Gold customers get a gift, so the path follows from the attribute.
ORDERS = "case,activity,tier $x$\n" + "".join(
    f"{case},{activity},{tier}\n"
    for case, tier in enumerate(["gold", "basic"] * 40)
    for activity in ["Take order", *["Wrap gift"] * (tier == "gold"), "Ship parcel"]
)


def press(explorer, button):
    explorer.get_by_role("button", name=button, exact=True).click()


def upload(explorer, label, name, content):
    picker = explorer.locator(".procmine-file", has=explorer.page.get_by_label(label, exact=True)).first
    with explorer.page.expect_file_chooser() as chooser:
        picker.get_by_role("button", name="Upload").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})
    expect(picker.get_by_role("textbox")).to_have_value(re.compile(f"{re.escape(name)}$"))


def type_in(explorer, label, text):
    field = explorer.get_by_label(label, exact=True).first
    field.fill(text)
    field.press("Enter")


def expect_plain_refusal(explorer, label, name):
    type_in(explorer, label, name)
    press(explorer, "Run")
    expect(explorer.locator(".procmine-result .notice")).to_contain_text(name)
    assert "Traceback" not in explorer.inner_text() and "Unexpected" not in explorer.inner_text()
    expect(explorer.get_by_role("button", name="Save")).to_be_disabled()


def test_sequence_explorer(open_explorer, tmp_path):
    explorer = open_explorer("Sequence explorer")
    result = explorer.locator(".procmine-result")
    expect_plain_refusal(explorer, "Log", "<b>absent<i>.csv")

    upload(explorer, "Log", "orders.csv", ORDERS.encode())
    press(explorer, "Run")
    expect(result).to_contain_text("Wrap gift")

    type_in(explorer, "Save in", str(tmp_path / "saved"))
    press(explorer, "Save")
    expect(explorer).to_contain_text("Saved in")
    assert len(pd.read_csv(tmp_path / "saved" / "predictions.csv")) == 16

    explorer.get_by_role("tab", name="What if").click()
    path = explorer.locator("p:visible", has_text="Take order →").first
    explorer.get_by_label("tier $x$").select_option(label="basic")
    expect(path).to_have_text("Take order → Ship parcel")
    explorer.get_by_label("tier $x$").select_option(label="gold")
    expect(path).to_have_text("Take order → Wrap gift → Ship parcel")


def test_stream_explorer(open_explorer):
    explorer = open_explorer("Stream explorer")
    result = explorer.locator(".procmine-result")
    expect_plain_refusal(explorer, "Log", "absent.csv")

    upload(explorer, "Log", "orders.csv", f"{ORDERS}80,,gold\n".encode())
    press(explorer, "Run")
    expect(result).to_contain_text("incomplete")
    explorer.get_by_label("Leave out incomplete rows").check()
    press(explorer, "Run")
    expect(result).to_contain_text("Wrap gift")
    expect(result).to_contain_text("ContextMixer")

    explorer.get_by_label("Methods").select_option(label="BackoffNGram")
    press(explorer, "Run")
    expect(result).not_to_contain_text("ContextMixer")
    expect(result).to_contain_text("BackoffNGram")


def test_matching_explorer(open_explorer):
    explorer = open_explorer("Matching explorer")
    result = explorer.locator(".procmine-result")
    explorer.get_by_label("Matcher").select_option(label="equal")
    expect_plain_refusal(explorer, "Target", "absent.bpmn")

    past_jupyters_default_limit = (b"<!--" + b" " * 2**20 + b"-->") * 11
    upload(
        explorer, "Target", "copy.bpmn", example_path("models/north.bpmn").read_bytes() + past_jupyters_default_limit
    )
    press(explorer, "Run")
    expect(result).to_contain_text("same label")
    pairs = result.get_by_role("cell", name="same label")
    found = pairs.count()

    press(explorer, "Reject")
    expect(pairs).to_have_count(found - 1)

    explorer.get_by_label("Matcher").select_option(label="syntactic")
    press(explorer, "Run")
    expect(result).to_contain_text("spelling and shared words")
