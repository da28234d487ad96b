import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from procmine import example_path

pytestmark = pytest.mark.xdist_group("browser")

# Gold customers get a gift, so the path follows from the attribute.
ORDERS = "case,activity,tier $x$\n" + "".join(
    f"{case},{activity},{tier}\n"
    for case, tier in enumerate(["gold", "basic"] * 40)
    for activity in ["Take order", *["Wrap <b>gift"] * (tier == "gold"), "Ship parcel"]
)


def button(explorer, name):
    return explorer.get_by_role("button", name=name, exact=True).first


def upload(explorer, label, file, content):
    file.write_bytes(content)
    picker = explorer.locator(".procmine-file", has=explorer.page.get_by_label(label, exact=True)).first
    with explorer.page.expect_file_chooser() as chooser:
        button(picker, "Upload").click()
    chooser.value.set_files(file)
    expect(picker.get_by_role("textbox")).to_have_value(f"{file.name} (uploaded)")


def type_in(explorer, label, text):
    field = explorer.get_by_label(label, exact=True).first
    field.fill(text)
    field.press("Enter")


def check_zoom_drag_and_download(figure):
    page, pane, drawing = figure.page, figure.locator("> div"), figure.locator("svg").first
    overflow = "pane => Math.max(pane.scrollWidth - pane.clientWidth, pane.scrollHeight - pane.clientHeight)"
    assert pane.evaluate(overflow) <= 1
    for _ in range(5):
        button(figure, "Zoom in").click()
    pane.hover()
    top, box = pane.evaluate("pane => pane.scrollTop"), pane.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 + 40, steps=4)
    page.mouse.up()
    assert pane.evaluate("pane => pane.scrollTop") < top
    with page.expect_download() as download:
        button(figure, "Download").click()
    assert drawing.locator("text").first.text_content() in Path(download.value.path()).read_text(encoding="utf-8")
    button(figure, "Fit").click()
    assert pane.evaluate(overflow) <= 1


def test_sequence_explorer(open_explorer, server):
    (exports := Path(server["root_dir"]) / "exports").mkdir()
    (exports / "orders.csv").write_text(ORDERS)
    explorer = open_explorer("Sequence", browsing="exports")
    result = explorer.locator(".procmine-result")
    type_in(explorer, "Log", "orders.csv")
    button(explorer, "Run").click()
    expect(result).to_contain_text("Wrap <b>gift")
    check_zoom_drag_and_download(result.locator("figure").first)

    button(explorer, "Save").click()
    with explorer.page.expect_popup() as report:
        explorer.get_by_role("link", name="Open the report").click()
    expect(report.value.get_by_role("heading", name="paths in orders.csv")).to_be_visible()
    report.value.close()
    assert len(pd.read_csv(exports / "out" / "sequences" / "predictions.csv")) == 16

    explorer.get_by_role("tab", name="What if").click()
    path = explorer.locator(".columns p:visible", has_text="Take order →").first
    explorer.get_by_label("tier $x$").first.select_option(label="basic")
    expect(path).to_have_text("Take order → Ship parcel")
    explorer.get_by_label("tier $x$").first.select_option(label="gold")
    expect(path).to_have_text("Take order → Wrap <b>gift → Ship parcel")

    type_in(explorer, "Log", "<b>absent<i>.csv")
    button(explorer, "Run").click()
    expect(explorer.locator(".procmine-message .notice:visible").last).to_contain_text(
        re.compile("Log: .*<b>absent<i>")
    )
    expect(explorer).to_contain_text("These results are from earlier inputs")

    button(explorer, "Open saved").click()
    expect(explorer.get_by_label("Log", exact=True)).to_have_value("orders.csv")
    explorer.get_by_role("tab", name="Report").click()
    expect(result.frame_locator("iframe").locator("body")).to_contain_text("Wrap <b>gift")


def test_matching_explorer(open_explorer, tmp_path):
    explorer = open_explorer("Matching")
    explorer.get_by_label("Method", exact=True).select_option(label="EqualLabelMatcher")
    past_jupyters_limit = (b"<!--" + b" " * 2**20 + b"-->") * 11
    upload(
        explorer, "Target", tmp_path / "copy.bpmn", example_path("models/north.bpmn").read_bytes() + past_jupyters_limit
    )
    button(explorer, "Run").click()

    listing = explorer.locator(".widget-tab select").first
    listing.select_option(index=2)
    pair = listing.locator("option").nth(2).inner_text().rpartition("·")[2]
    button(explorer, "Reject").dblclick()
    expect(listing.locator("option:checked")).to_have_text(f"✗ rejected ·{pair}")
    expect(explorer).to_contain_text("0 accepted, 1 rejected")
    explorer.get_by_role("tab", name="Report").click()
    expect(explorer.locator(".procmine-result")).not_to_contain_text("Every activity has a partner")


def test_stream_explorer(open_explorer, execute, tmp_path):
    explorer = open_explorer("Stream")
    explorer.get_by_label("Methods").select_option(label="GAN")
    button(explorer, "Run").click()
    expect(explorer.locator("progress:visible").last).to_be_visible()
    expect(explorer).to_contain_text(re.compile("Loading the methods|Replaying"))  # Most likely it is importing torch.
    explorer.get_by_role("button", name="Stop").last.click()
    expect(explorer).to_contain_text("Stopped.")
    button(explorer, "Run").click()
    expect(explorer).not_to_contain_text("Stopped.")
    expect(explorer).to_contain_text(re.compile(r"… .*[1-9]\d* s"), use_inner_text=True)
    execute("notebook:interrupt-kernel")
    expect(explorer).to_contain_text("Stopped.")

    upload(explorer, "Log", tmp_path / "orders.csv", f"{ORDERS}80,,gold\n81,Take order,gold\n".encode())
    expect(explorer.locator(".notice", has_text="Log: orders.csv").first).to_contain_text("“Leave out incomplete rows”")
    explorer.get_by_label("Leave out incomplete rows").check()
    explorer.get_by_label("Methods").select_option(label=["BackoffNGram", "TFCLPM"])
    button(explorer, "Run").click()
    expect(explorer.locator(".procmine-result")).to_contain_text("TFCLPM")

    explorer.get_by_role("tab", name="Look up a case").click()
    type_in(explorer, "Case id", "81")
    expect(explorer).to_contain_text("So far: Take order")
    button(explorer, "Step through").click()
    expect(explorer).to_contain_text("the case is new")


@pytest.mark.parametrize("name", ["Forecast", "Drift"])
def test_the_other_explorers_begin_on_an_example(open_explorer, name):
    expect(open_explorer(name)).to_contain_text("Cases still running")


def test_harmony_explorer(open_explorer):
    explorer = open_explorer("Harmony")
    explorer.get_by_label("Method", exact=True).select_option(label="SyntacticMatcher")
    type_in(explorer, "Decisions", "harmony.csv")
    button(explorer, "Run").click()
    question = explorer.get_by_role("heading", name="the same step as")
    first = question.inner_text()
    button(explorer, "Same").click()
    expect(explorer).to_contain_text("1 answer so far")
    # The second half of a slow double click, which comes when the next question is up.
    expect(button(explorer, "Same")).to_be_enabled()
    button(explorer, "Same").dispatch_event("click", {"detail": 2})
    button(explorer, "Undo").click()
    expect(explorer).to_contain_text("0 answers so far")
    expect(question).to_have_text(first)
