"""Yesterday's settings meet tomorrow's file, the same data in another container, and a log that is already read."""

import json
from pathlib import Path

import pandas as pd
import pytest

from procmine import InputError, example_path, read_log
from procmine.logs.settings import Settings

HERE = Path(__file__).parent
EXPECTED = json.loads((HERE / "expected.json").read_text(encoding="utf-8"))
HEADER = "Ticket;Status;Substatus;Date;Time;User;Branch;Amount\n"
YESTERDAY = HEADER + (
    "1;Open;Neu;28.01.2024;09:00;Zoë Müller;7a;1.250,50\n1;Done;Gelöst;29.01.2024;10:30;Jörg Bär;7a;1.250,50\n"
    "2;Open;Neu;30.01.2024;08:15;Zoë Müller;12;80,00\n2;Open;Rückfrage;30.01.2024;16:00;Jörg Bär;12;80,00\n"
)
TOMORROW = HEADER + "3;Open;Neu;01.02.2024;09:00;Jörg Bär;12;1.250\n3;Done;Gelöst;02.02.2024;09:30;Jörg Bär;12;1.250\n"
TOLD = {"activity": ["Status", "Substatus"], "timezone": "Europe/Berlin"}


def core(log):
    return log.stream.filter(["case:concept:name", "concept:name", "time:timestamp", "start_timestamp", "org:resource"])


@pytest.fixture
def yesterday(read):
    return read(YESTERDAY.encode("cp1252"), **TOLD)


@pytest.mark.parametrize("name", [name for name, answer in EXPECTED.items() if "error_mentions" not in answer])
def test_a_log_is_the_same_by_its_own_settings(name, tmp_path):
    log = read_log(HERE / "cases" / name)
    log.settings.save(tmp_path / "settings.toml")
    again = read_log(HERE / "cases" / name, settings=tmp_path / "settings.toml")
    pd.testing.assert_frame_equal(again.stream, log.stream)
    assert again.assumed == {}
    pd.testing.assert_frame_equal(core(read_log(log.events, settings=log.settings)), core(log))
    assert log.read_as(log.settings).stream is log.stream


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
def test_a_small_file_is_read_as_yesterdays_was(read, yesterday, encoding):
    with pytest.raises(InputError, match="dayfirst"):
        read(TOMORROW)
    log = read(TOMORROW.encode(encoding), settings=yesterday.settings)
    assert log.traces.to_dict() == {"3": ("Open+Neu", "Done+Gelöst")}
    assert log.starts["3"] == pd.Timestamp("2024-02-01 08:00Z")
    assert log.stream.loc[0, ["Branch", "Amount"]].tolist() == ["12", 1250]


def test_other_containers_give_the_same_log(yesterday, tmp_path):
    frame = pd.read_csv(
        tmp_path / "log.csv", sep=";", encoding="cp1252", decimal=",", thousands=".", dtype={"Date": str}
    )
    yesterday.events.to_parquet(tmp_path / "events.parquet")
    yesterday.events.to_csv(tmp_path / "events.csv", index=False)
    for source in (frame, yesterday.events, tmp_path / "events.parquet", tmp_path / "events.csv"):
        log = read_log(source, settings=yesterday.settings)
        pd.testing.assert_frame_equal(core(log), core(yesterday))
        pd.testing.assert_frame_equal(log.cases, yesterday.cases)
    settings = read_log(yesterday.events).settings
    assert read_log(frame.assign(Status=yesterday.stream["concept:name"].array), settings=settings).traces.equals(
        yesterday.traces
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TOMORROW.replace("Substatus", "Reason"), "does not fit .* 'Substatus' as activity.* 'Reason'"),
        (TOMORROW.replace(";Time;", ";Hour;"), "'Time' as clock"),
        (TOMORROW.replace("02.02.2024", "02/14/2024"), "'02/14/2024 09:30' .* say dayfirst=True"),
        (TOMORROW.replace("Open", "Order").replace("Done", "Ship"), r"another process.* 'Order\+Neu'.* 'Open\+Neu'"),
    ],
)
def test_a_file_that_does_not_fit_is_told_what_differs(read, yesterday, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, settings=yesterday.settings)


def test_small_differences_get_a_note(read, yesterday):
    log = read(TOMORROW.replace("Gelöst", "Storno").replace("User", "Team"), settings=yesterday.settings)
    assert "'Done+Storno'" in log.warnings[0] and any("'User'" in note for note in log.notes)
    assert {"Done+Storno", "Done+Gelöst"} < set(log.settings["activities"])
    assert read(TOMORROW.replace("Open", "A").replace("Done", "B"), settings=yesterday.settings, activities=[])


def test_a_read_log_takes_a_models_settings(read, yesterday):
    content = TOMORROW.replace("01.02", "13.02").replace("02.02", "14.02")
    expected, plain = read(content, settings=yesterday.settings), read(content)
    for log in (plain, plain.select(["3"]), plain.until("2024-03-01")):
        taken = log.read_as(yesterday.settings)
        pd.testing.assert_frame_equal(core(taken), core(expected))
        assert taken.stream.loc[0, ["Branch", "Amount"]].tolist() == ["12", 1250]
    assert read(content, timezone="UTC").read_as(yesterday.settings).starts["3"] == pd.Timestamp("2024-02-13 09:00Z")
    with pytest.raises(InputError, match="another process"):
        read(content, activity="Status").read_as(yesterday.settings)
    with pytest.raises(InputError, match="'Substatus' as activity"):
        read(content.replace("Substatus", "Reason")).read_as(yesterday.settings)


def test_a_corrected_guess_holds_against_a_model(read, yesterday, saved):
    corrected = saved(yesterday.settings.to_toml().replace('resource = "User"', "resource = false"), "settings.toml")
    assert "org:resource" not in read(TOMORROW, settings=corrected).read_as(yesterday.settings).stream


def test_an_activity_that_was_completed_yesterday_does_not_count_at_its_start(read):
    rows = "case,activity,lifecycle\n1,Open,complete\n1,Check,start\n"
    settings = read(rows + "1,Check,complete\n").settings
    assert (read(rows).traces["1"], read(rows, settings=settings).traces["1"]) == (("Open", "Check"), ("Open",))
    assert read(rows).read_as(settings).traces["1"] == ("Open",)


@pytest.mark.parametrize(
    "line", ['dayfirst = "yes"', "dayfirst = 1", "case = true", 'order = "rows"', "timezone = 1", "text = [[1]]"]
)
def test_a_wrong_value_in_a_settings_file_is_named(read, saved, line):
    with pytest.raises(InputError, match=f"settings.toml: {line.split()[0]} cannot be .* It takes"):
        read(YESTERDAY, settings=saved(f"[worked_out]\n{line}\n", "settings.toml"))


def test_settings_on_top_drop_the_guesses_that_rest_on_them():
    below = Settings().guessing("timestamp", "Date").guessing("clock", "Time").guessing("case", "Id")
    assert dict(below.under(Settings().telling(timestamp="When"))) == {"case": "Id", "timestamp": "When"}


def corrected(log, folder, old, new):
    text = log.settings.to_toml()
    assert old in text
    (folder / "settings.toml").write_text(text.replace(old, new), encoding="utf-8")
    return folder / "settings.toml"


def test_a_correction_by_hand_renews_the_guesses_that_rest_on_it(tmp_path):
    rows = pd.read_csv(example_path("repairs.csv")).assign(timestamp=lambda rows: rows["timestamp"] + "Z")
    log = read_log(rows)
    assert log.clock.working_hours == "Mon-Fri 08:00-17:00"
    moved = corrected(log, tmp_path, '# timezone = "Europe/Berlin"', 'timezone = "Etc/GMT-3"')
    assert read_log(rows, settings=moved).clock.working_hours == "Mon-Fri 11:00-20:00"
    renamed = corrected(log, tmp_path, 'activity = "activity"', 'activity = "device"')
    assert read_log(rows, settings=renamed).settings["activities"] == ["laptop", "phone", "tablet"]
    moved = corrected(log, tmp_path, '# timezone = "Europe/Berlin"', 'timezone = "Etc/GMT-3"')
    moved.write_text(moved.read_text(encoding="utf-8").replace("08:00-17:00", "07:00-12:00"), encoding="utf-8")
    assert read_log(rows, settings=moved).clock.working_hours == "Mon-Fri 07:00-12:00"


def test_the_limit_for_late_is_kept_beside_told_endings():
    rows = pd.read_csv(example_path("repairs.csv"))
    log = read_log(rows, end_activities=["Hand over", "Return unrepaired"])
    last_days = rows[rows["case"].isin(log.starts.index[-40:])]
    for again in (read_log(last_days, settings=log.settings), read_log(last_days).read_as(log.settings)):
        assert again.settings["late_after"] == log.settings["late_after"] == "21 days"


def test_tables_may_be_added_at_the_end_of_the_settings_file(tmp_path):
    log, file = read_log(example_path("repairs.csv")), tmp_path / "settings.toml"
    without_verdicts = log.settings.without("verdicts").to_toml()
    added = '[told.outcomes]\nlost = ["Return unrepaired"]\n[worked_out.verdicts]\ndevice = "hindsight"\n'
    file.write_text(without_verdicts + added, encoding="utf-8")
    again = read_log(example_path("repairs.csv"), settings=file)
    assert (list(again.outcomes), list(again.cases)) == (["lost"], ["priority", "warranty"])
    assert again.settings.reasons["case"] == log.settings.reasons["case"]


def test_a_first_morning_does_not_make_the_rest_another_process():
    rows = pd.read_csv(example_path("repairs.csv"))
    assert "These activities are new" in read_log(rows, settings=read_log(rows[:3]).settings).warnings[0]
