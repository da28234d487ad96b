"""Two days of work. The screenshots stay in pytest's temporary folder."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from procmine import example_path

pytestmark = pytest.mark.xdist_group("browser")


def export(until):
    """The bundled repairs up to a date, with text that is markup or a formula, and a row without its activity."""
    rows = pd.read_csv(example_path("repairs.csv"), dtype=str)
    case, activity, time = rows.columns[:3]
    rows = rows[rows[time] < rows[time].sort_values().iloc[int(until * (len(rows) - 1))]].copy()
    rows[activity] = rows[activity].replace({"Hand over": "Hand <b>over"})
    rows[case] = "+" + rows[case]
    rows.iloc[7, 1] = ""
    return rows.to_csv(index=False).encode()


def shown(page, selector):
    return page.locator(f".procmine-page {selector}:visible")


def button(place, name):
    return place.get_by_role("button", name=name, exact=True).first


def control(page, label):
    return page.get_by_label(label, exact=True).locator("visible=true").first


def type_in(page, label, text):
    control(page, label).fill(text)
    control(page, label).press("Enter")


def upload(page, label, files):
    with page.expect_file_chooser() as chooser:
        button(page.locator(".procmine-file", has=page.get_by_label(label, exact=True)), "Upload").click()
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()])


def turn_to(page, title, saying):
    page.get_by_role("tab", name=title, exact=True).locator("visible=true").first.click()
    answer = shown(page, ".procmine-result:not(.procmine-stale)").get_by_text(saying).locator("visible=true").first
    expect(answer).to_be_in_viewport()


def check_zoom_drag_and_download(figure):
    page, pane, drawing = figure.page, figure.locator("> div"), figure.locator("svg").first
    overflow = "pane => Math.max(pane.scrollWidth - pane.clientWidth, pane.scrollHeight - pane.clientHeight)"
    for _ in range(4):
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


def read_her_log(page, look):
    expect(page.get_by_text("repairs.csv: 4,707 events")).to_be_in_viewport()
    turn_to(page, "Overview", "cases")
    look("overview")
    upload(page, "Log", {"monday.csv": export(0.9)})
    expect(shown(page, ".notice").first).to_contain_text("set “Incomplete rows” to “leave out”")
    control(page, "Incomplete rows").select_option(label="leave out")
    expect(page.get_by_text(re.compile("monday.csv: .* events"))).to_be_visible()
    type_in(page, "Service time", "10 days")
    look("data")


def find_a_late_case(page, look):
    turn_to(page, "Running cases", "cases")
    look("forecast")
    worklist = shown(page, ".procmine-cases").first
    worklist.get_by_label("expected end: Activate to sort").click()
    expect(worklist.get_by_label("expected end: Activate to invert")).to_be_attached()
    place = worklist.locator("thead .dt-column-title").all_text_contents().index("expected end")
    cells = worklist.locator(f"tbody td:nth-child({place + 1})").all_inner_texts()
    days = [pd.Timestamp(" ".join(text.split())) for text in cells]
    assert days == sorted(days) and len(set(days)) > 1
    turn_to(page, "Tables", "Table")
    control(page, "Table").select_option(label="running cases")
    # The table that was chosen before stays until this one has come.
    table = shown(page, ".procmine-cases").filter(has=page.get_by_label("remaining_days: Activate to"))
    table.get_by_label("Next", exact=True).click()
    expect(table).to_contain_text("11 to 20 of")
    table.get_by_label("case: Activate to sort").click()
    expect(table.get_by_label("case: Activate to invert")).to_be_attached()
    with page.expect_download() as download:
        button(table, "Download").click()
    cases = pd.read_csv(io.BytesIO(Path(download.value.path()).read_bytes()))["case"]
    assert len(cases) > 20 and cases.is_monotonic_increasing and cases.str.startswith("'+R").all()
    table.get_by_role("searchbox").fill(case := cases.iloc[-1][1:])
    expect(table.locator("tbody tr")).to_have_count(1)
    table.get_by_role("cell", name=case).click()
    expect(shown(page, ".procmine-drawer")).to_contain_text(re.compile("Its history.*Its forecast.*Hand <b>over", re.S))
    look("case")
    button(page, "Close").click()


def review_her_models(page, look):
    models = {name: example_path(f"models/{name}").read_bytes() for name in ("north.bpmn", "east.pnml", "south.bpmn")}
    models["north.bpmn"] += (b"<!--" + b" " * 2**20 + b"-->") * 11  # Past the limit of Jupyter's own upload
    upload(page, "Models", models | {"notes.pdf": b"%PDF", "settings.xml": b"<settings/>"})
    expect(control(page, "Models")).to_have_value("models")
    turn_to(page, "Match", "To add a pair")
    expect(shown(page, ".procmine-side .notice")).to_contain_text("'notes.pdf', 'settings.xml'")
    button(page, "Reject").dblclick()
    expect(page.get_by_text("0 accepted, 1 rejected")).to_be_in_viewport()
    expect(shown(page, "figure svg").first).to_be_in_viewport(ratio=0.95)
    look("review")
    turn_to(page, "Vocabulary", "the same step as")
    button(page, "Same").click()
    expect(page.get_by_text("2 answers so far")).to_be_visible()
    # The second half of a slow double click, which comes when the next question is up.
    expect(button(page, "Same")).to_be_enabled()
    button(page, "Same").dispatch_event("click", {"detail": 2})
    look("vocabulary")
    turn_to(page, "Groups", "Members")
    type_in(page, "Name", "Our <i>word")
    button(page, "Rename").click()
    expect(control(page, "Group").locator("option:checked")).to_contain_text("Our <i>word")
    look("groups")


def test_two_days(day, run_cell, tmp_path):
    def look(name):
        page.screenshot(path=tmp_path / f"{name}.png")

    with day(tmp_path / "work") as page:
        read_her_log(page, look)
        find_a_late_case(page, look)
        type_in(page, "As of", "2025-05-05")
        review_her_models(page, look)
        turn_to(page, "Next step", "predicted right")
        look("stream")
        button(page, "Save").click()
        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").click()
        expect(report.value.get_by_role("heading", name="activities in monday.csv")).to_be_visible()
        report.value.close()
        type_in(page, "Only cases with", "started >= 2025-02")
        turn_to(page, "Paths", "of a path's steps right")
        look("paths")
        page.reload()
        run_cell(page)
        expect(control(page, "Only cases with")).to_have_value("started >= 2025-02")
        check_zoom_drag_and_download(shown(page, "figure").first)
        turn_to(page, "What if", "Beside a second case")
        control(page, "Beside a second case").check()
        expect(page.get_by_text("Both take the same path")).to_be_visible()
        look("what if")

    with day((tmp_path / "work").rename(tmp_path / "moved")) as page:
        expect(page.get_by_text("of a path's steps right")).to_be_in_viewport()
        expect(page.get_by_text("Every tab is about")).to_be_visible()
        turn_to(page, "Vocabulary", "answers so far")
        turn_to(page, "Groups", "Members")
        expect(control(page, "Group")).to_contain_text("Our <i>word")
        type_in(page, "Only cases with", "")
        upload(page, "Log", {"tuesday.csv": export(1)})
        expect(control(page, "Log")).to_have_value(re.compile("tuesday"))
        turn_to(page, "Next step", re.compile(r"That is over 4\d\d events"))
        turn_to(page, "Running cases", "cases")
        expect(control(page, "As of")).to_have_value("")
        turn_to(page, "Changes", "change")
        look("changes")
