import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import procmine
from benchmarks.matchers_accuracy import one_by_one
from benchmarks.matchers_data import contest_collection, own_collections
from benchmarks.matchers_speed import large_pair
from benchmarks.matchers_training import train
from procmine import InputError, LearnedMatcher, MarkovMatcher, ProcessModel, example_path
from procmine.core.methods.registry import known_methods, make_method
from procmine.matching.baselines.lookup import LookupMatcher
from procmine.matching.choosing import chosen_matcher
from procmine.matching.constraints import Constraints
from procmine.matching.evaluation import score_matchings, summarise_scores
from procmine.matching.folders import LabelledModels, read_labelled_models
from procmine.matching.learned.classifier import shipped_weights
from procmine.matching.markov.wordnet import VERB, lin
from procmine.matching.matcher import Matcher
from procmine.matching.result import id_pairs
from procmine.matching.study.experiments import experiment_report

SAMPLES = Path(__file__).parents[1] / "samples"
every_matcher = pytest.mark.parametrize("name", known_methods(Matcher))


def chain(labels, name="model", lane=""):
    """The activities in a row, with the ids 0, 1, 2 and so on."""
    activities = pd.DataFrame({"label": labels.split(", ") if labels else [], "lane": lane}).rename(index=str)
    return ProcessModel(name, activities, flows=pairwise(activities.index))


def found(matcher, source, target, **verdicts):
    """The pairs as text, such as "00 12"."""
    return " ".join(map("".join, sorted(id_pairs(matcher.match(chain(source), chain(target), **verdicts)))))


def scores(answers, gold):
    return summarise_scores(score_matchings(answers, gold))


@pytest.fixture(scope="module")
def hiring():
    return read_labelled_models(example_path("models"), example_path("alignments"))


@every_matcher
def test_a_model_matches_itself(name, hiring):
    model = hiring.models["north"]
    matching = make_method(Matcher, name).match(model, model)
    assert id_pairs(matching) == {(activity, activity) for activity in model.activities.index}
    assert matching.optimal and matching.unmatched.empty and matching.conflicts.empty
    assert matching.pairs["score"].between(0, 1).all() and matching.pairs["reasons"].str.len().all()


@every_matcher
@pytest.mark.parametrize(("source", "target"), [("", ""), ("Pay", ""), ("", "Pay"), ("Check invoice", "Feed cat")])
def test_nothing_to_match(name, source, target):
    matching = make_method(Matcher, name).match(chain(source), chain(target))
    assert list(matching.pairs) == ["source", "target", "source_label", "target_label", "score", "reasons"]
    assert matching.pairs.empty and matching.conflicts.empty
    assert len(matching.unmatched) == bool(source) + bool(target)


@every_matcher
def test_odd_labels_match_only_themselves(name):
    source = f"<b>{{x}}</b> $1, 受注, Отправить товар, 📦, {'long ' * 2000}, "
    target = f"<b>{{x}}</b> $1, 請求, Купить молоко, 🎉, {'long ' * 2000}, "
    assert found(make_method(Matcher, name), source, target) == "00 44"


@every_matcher
def test_the_users_decisions_hold(name):
    labels, matcher = "Receive order, Ship goods, Pay", make_method(Matcher, name)
    pairs = found(matcher, labels, labels, accepted=[("2", "1")], rejected=[("0", "0")]).split()
    assert "21" in pairs and "00" not in pairs


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        ({"accepted": [("0", "9")]}, "no activity with the id '9'"),
        ({"accepted": ("0", "0")}, "not a pair"),
        ({"accepted": [("0", "0")], "rejected": [("0", "0")]}, "both accepted and rejected"),
    ],
)
def test_bad_decisions_are_refused(verdicts, message):
    with pytest.raises(InputError, match=message):
        found(make_method(Matcher, "equal"), "Pay", "Pay", **verdicts)


def test_bad_options_and_models_are_refused():
    for attempt, message in [
        (lambda: MarkovMatcher(threshold=70), "threshold"),
        (lambda: LearnedMatcher(cutoff=-1), "cutoff"),
        (lambda: make_method(Matcher, "marcov"), "Did you mean 'markov'"),
        (lambda: MarkovMatcher().match("a.bpmn", "b.bpmn"), "read_model"),
        (lambda: MarkovMatcher().match_all([chain("A"), chain("B")]), "Several models are called"),
        (lambda: MarkovMatcher().match_all([chain("A")], pairs=[("model", "other")]), "no model 'other'"),
        (lambda: MarkovMatcher().match_all(chain("A")), "not a collection"),
        (lambda: found(MarkovMatcher(time_limit="5"), "A", "A"), "time_limit"),
        (lambda: LearnedMatcher().fit([chain("A")], {}), "no confirmed pair"),
        (lambda: LearnedMatcher().fit([chain("A")], [("0", "0")]), "as a dict"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()


@pytest.mark.parametrize("name", ["learned", "markov"])
def test_a_swap_is_matched_and_reported(name):
    matching = make_method(Matcher, name).match(chain("Pay bill, Ship goods"), chain("Ship goods, Pay bill"))
    assert matching.conflicts.iloc[:, :6].values.tolist() == [
        ["Pay bill", "before", "Ship goods", "Pay bill", "after", "Ship goods"]
    ]


@pytest.mark.parametrize("name", ["learned", "markov"])
def test_order_tells_repeated_labels_apart(name):
    assert (
        found(make_method(Matcher, name), "Check, Repair, Check, Ship", "Check, Repair, Check, Ship") == "00 11 22 33"
    )


@pytest.mark.parametrize("name", ["learned", "markov"])
def test_models_of_300_activities(name):
    collection = large_pair(300)
    assert scores(one_by_one(make_method(Matcher, name), collection), collection.gold)["micro_f1"] > 0.85


@pytest.mark.parametrize("name", ["learned", "markov"])
def test_300_steps_with_20_labels_match_themselves(name):
    labels = list(large_pair(20).models["source"].activities["label"])
    model = chain(", ".join(np.random.default_rng(0).choice(labels, 300)))
    assert id_pairs(make_method(Matcher, name).match(model, model)) == {(key, key) for key in model.activities.index}


@pytest.mark.parametrize("shuffled", [False, True])
def test_markov_finds_the_identical_twins_of_two_long_chains(shuffled):
    labels = list(large_pair(330).models["source"].activities["label"])
    others = np.random.default_rng(0).permutation(labels[30:]) if shuffled else labels[30:]
    pairs = MarkovMatcher().match(chain(", ".join(labels[:300])), chain(", ".join(others))).pairs
    assert (pairs["source_label"] == pairs["target_label"]).sum() == 270 and "accepted" not in set(pairs["reasons"])


def test_twins_yield_to_the_user_and_to_hard_rules():
    assert found(MarkovMatcher(), "Pay bill, Pay fee", "Pay bill", accepted=[("1", "0")]) == "10"
    strict = MarkovMatcher(constraints=Constraints(strict_reversed=procmine.HARD))
    assert found(strict, "Pay bill, Ship goods", "Ship goods, Pay bill") in ("01", "10")


class SameLength(Matcher):
    def __init__(self, threshold=1):
        self.threshold = threshold

    def similarity(self, source, target):
        return [[len(one) == len(other) for other in target.activities["label"]] for one in source.activities["label"]]


def test_a_matcher_of_ones_own_goes_where_ours_go(tmp_path):
    procmine.save(SameLength(), tmp_path / "own")
    name = f"{__name__}:SameLength"
    for matcher in (chosen_matcher(name, ["threshold=0.5"]), chosen_matcher(name, model=tmp_path / "own")):
        assert found(matcher, "Pay, Ship", "Send, Eat") == "01 10" and found(matcher, "", "Pay") == ""
    harmoniser = procmine.Harmoniser([chain("Pay, Ship", "a"), chain("Send, Eat", "b")], method=name)
    assert id_pairs(harmoniser.matchings["a", "b"]) == {("0", "1"), ("1", "0")}
    with pytest.raises(InputError, match="Define its `similarity`"):
        found(Matcher(), "Pay", "Pay")


def test_the_lookup_baseline_knows_only_what_it_saw():
    matcher = LookupMatcher().fit([chain("Run KYC", "a"), chain("Vet client", "b")], {("a", "b"): [("0", "0")]})
    assert found(matcher, "vet client, Pay, Check bill", "Run KYC, Pay, Check bills") == "00 11"


def test_table_3_counts_kinds_of_match():
    models = {"a": chain("Pay, Ship, Rest", "a"), "b": chain("Pay, Pack, Send, Eat", "b")}
    gold = {("a", "b"): {("0", "0"), ("1", "1"), ("1", "2")}}
    row = experiment_report(LabelledModels(models, gold), MarkovMatcher(threshold=1)).tables["table_3"].iloc[0]
    assert row[["1:1 matches", "1:n matches", "no match", "ICoP-style false negatives"]].tolist() == [1, 1, 2, 2]


def test_markov_similarity_is_the_papers_formula():
    pairs = MarkovMatcher(threshold=0).match(chain("Verify invoice for customer"), chain("Check the bill")).pairs
    assert pairs["score"].item() == pytest.approx((lin("verify", "check", VERB) + lin("invoice", "bill")) / 3, abs=1e-4)


def test_markov_cardinality():
    one_to_many = MarkovMatcher(constraints=Constraints(cardinality="1:n"))
    assert found(one_to_many, "Check invoice", "Check invoice, Check bill") == "00 01"
    assert found(one_to_many, "Check invoice, Check bill", "Check invoice").count(" ") == 0


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            "Receive order, Check credit, Ship goods",
            "Get order, Verify creditworthiness, Dispatch products",
            "00 11 22",
        ),
        ("Start, Check and approve order, Ship", "Start, Check order, Approve order, Ship", "00 11 12 23"),
        ("Receive order, Accept order, Archive", "Receive order, Reject order, Archive", "00 22"),
        ("Log call, Inform works council, Archive", "Log call, Book meeting room, Archive", "00 22"),
        ("Log call, Check invoice, Archive", "Log call, Pay invoice, Archive", "00 22"),
        ("Log call, Creation of offer, Archive", "Log call, Send the offer, Archive", "00 22"),
        ("Log call, Create order, Archive", "Log call, Enter order, Archive", "00 11 22"),
        ("Register claim, Pay claim", "Record claim, Assign claim, Settle claim", "00 12"),
        ("Log call, Lock account, Archive", "Log call, Unlock account, Archive", "00 22"),
        ("Write offer, Send invoice, Archive", "Write offer, Receive invoice, Archive", "00 22"),
        ("Receive order, Check credit, Ship goods", "Admit patient, Take blood sample, Perform surgery", ""),
    ],
)
def test_learned_answers(source, target, expected):
    assert found(LearnedMatcher(), source, target) == expected


def test_an_activity_matches_the_stretch_that_does_its_work():
    coarse = chain("Receive claim, Assess damage, Pay compensation")
    fine = chain("Claim intake, Inspect damage, Write damage report, Transfer money")
    pairs = LearnedMatcher().match(coarse, fine).pairs.set_index(["source", "target"])
    assert set(pairs.index) == {("0", "0"), ("1", "1"), ("1", "2"), ("2", "3")}
    assert "one of several steps" in pairs["reasons"]["1", "2"]
    fine.activities["lane"] = ["Clerk", "Expert", "Clerk", "Clerk"]
    assert ("1", "2") not in id_pairs(LearnedMatcher().match(coarse, fine))


def test_a_step_added_to_a_copy_joins_no_stretch():
    copy = "Receive order, Pack goods, Seal box, Deliver to customer, Send invoice"
    assert found(LearnedMatcher(), copy.replace(" Seal box,", ""), copy) == "00 11 23 34"


def test_fit_passes_over_a_model_without_activities():
    models = [chain("Run KYC", "a"), chain("Vet client", "b"), chain("", "c")]
    fitted = LearnedMatcher().fit(models, {("a", "b"): [("0", "0")], ("a", "c"): []})
    assert found(fitted, "Run KYC", "Vet client") == "00"


def test_steps_that_nothing_tells_apart_match_many_to_many():
    model = ProcessModel("twice", {"0": "Notify client", "1": "Notify client"})
    assert len(LearnedMatcher().match(model, model).pairs) == 4


def test_an_event_stands_for_a_task_unless_events_only_name_states():
    def with_events(labels, events):
        model = chain(labels)
        model.activities.loc[events, "kind"] = "event"
        return model

    tasks = chain("Receive order, Ship goods, Send invoice")
    flow = with_events("Order received, Ship goods, Send invoice", ["0"])
    epc = with_events("Order received, Ship goods, Goods shipped", ["0", "2"])
    assert ("0", "0") in id_pairs(LearnedMatcher().match(flow, tasks))
    assert id_pairs(LearnedMatcher().match(epc, tasks)) == {("1", "1")}


def test_structure_can_join_the_two_ends_of_an_exchange():
    seller = chain("Sign contract, Send invoice, Archive case", lane="Seller")
    buyer = chain("Sign contract, Receive invoice, Archive case", lane="Buyer")
    assert "two ends of one exchange" in LearnedMatcher().match(seller, buyer).pairs["reasons"][1]


def test_rejecting_a_pair_promotes_the_runner_up():
    source, target = "Start, Check invoice, End", "Start, Check invoice, Audit the bill, End"
    assert found(LearnedMatcher(), source, target) == "00 11 23"
    assert found(LearnedMatcher(), source, target, rejected=[("1", "1")]) == "00 12 23"


def test_a_multilingual_model(multilingual_model):
    matcher = LearnedMatcher(embedding_model=multilingual_model)
    assert found(matcher, "Receive order, Check invoice", "Bestellung erhalten, Rechnung prüfen") == "00 11"


def test_learned_is_symmetric_and_ignores_the_order_in_the_file(hiring):
    north, south = hiring.models["north"], hiring.models["south"]
    backwards = ProcessModel(
        "south", south.activities[::-1], south.order[::-1, ::-1], flows=south.flows, messages=south.messages
    )
    forth, back = LearnedMatcher().match(north, south), LearnedMatcher().match(backwards, north)
    assert id_pairs(forth) == {pair[::-1] for pair in id_pairs(back)}


def test_a_third_model_links_two_wordings():
    models = [chain(f"Start, {label}, End", label) for label in ["Screen CV", "Longlist"]]
    bridge = chain("Start, Screen CV and longlist, End", "bridge")
    matcher = LearnedMatcher(cutoff=0.01)
    alone = matcher.match(*models).pairs.set_index(["source", "target"])["score"]
    together = matcher.match_all([*models, bridge])["Screen CV", "Longlist"].pairs.set_index(["source", "target"])
    assert together["score"]["1", "1"] > alone.get(("1", "1"), 0) + 0.1


def test_match_all_is_the_same_on_workers_and_for_chosen_pairs(hiring):
    local, spread = (LearnedMatcher().match_all(hiring.models, n_jobs=count) for count in (1, 2))
    assert len(local) == 10 and all(spread[names].pairs.equals(local[names].pairs) for names in local)
    chosen = LearnedMatcher().match_all(hiring.models, pairs=[("south", "north")])
    assert {pair[::-1] for pair in id_pairs(chosen["south", "north"])} == id_pairs(local["north", "south"])


def jargon():
    """Two teams' words for one step, which no embedding would link."""
    ours, theirs = "Open case, Run KYC, Scan forms, Close case", "Open case, Scan forms, Vet the client, Close case"
    return ours, theirs, [("0", "0"), ("1", "2"), ("2", "1"), ("3", "3")]


@pytest.mark.parametrize("complete", [True, False])
def test_fit_learns_a_teams_words(complete):
    ours, theirs, pairs = jargon()
    assert "12" not in found(LearnedMatcher(), ours, theirs)
    confirmed = {("a", "b"): pairs if complete else [("1", "2")]}
    fitted = LearnedMatcher().fit([chain(ours, "a"), chain(theirs, "b")], confirmed, complete=complete)
    assert found(fitted, f"{ours}, Send survey", f"{theirs}, Send survey") == "00 12 21 33 44"


def test_fit_remembers_that_equal_labels_were_not_confirmed():
    labels = "Open case, Review, Close case"
    fitted = LearnedMatcher().fit([chain(labels, "a"), chain(labels, "b")], {("a", "b"): [("0", "0"), ("2", "2")]})
    assert found(fitted, labels, labels) == "00 22"


@every_matcher
def test_saved_matchers_answer_alike(name, hiring, tmp_path):
    matcher = make_method(Matcher, name)
    if name == "learned":
        matcher.fit(hiring.models, {("east", "west"): hiring.gold["east", "west"]})
    procmine.save(matcher, tmp_path / "matcher.procmine")
    models = hiring.models["north"], hiring.models["south"]
    assert procmine.load(tmp_path / "matcher.procmine").match(*models).pairs.equals(matcher.match(*models).pairs)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("learned", "00 12 21 33"), ("markov", "00 21 33"), ("syntactic", "00 21 33"), ("equal", "00 21 33")],
)
def test_committed_samples_open(name, expected):
    assert found(procmine.load(SAMPLES / f"{name}_matcher.procmine"), *jargon()[:2]) == expected


@pytest.mark.long
def test_the_shipped_weights_come_from_the_training_script():
    both = train(list(own_collections().values())), shipped_weights()
    for trained, shipped in zip(*([one.evidence, *one.rounds, one.decision] for one in both), strict=True):
        assert trained == pytest.approx(shipped, abs=0.02)


def test_a_model_without_activities_has_an_order():
    assert chain("").strict_order.shape == chain("").exclusive.shape == (0, 0)


def test_numbers_serve_as_ids():
    assert ProcessModel("shop", {1: "Pay", 2: "Ship"}, flows=[(1, 2)]).strict_order.loc["1", "2"]


def test_the_experiment_report(hiring, tmp_path):
    experiment_report(hiring, MarkovMatcher()).save(tmp_path)
    table = json.loads((tmp_path / "metrics.json").read_text())["constraints"]
    assert len(table) == 7 and len(pd.read_csv(tmp_path / "figure_2.csv")) == 10
    assert table["no constraints"]["recall"] >= table["cardinality 1:1"]["recall"] > 0


@pytest.mark.parametrize(
    ("file", "message"), [("north-nowhere.csv", "SOURCE-TARGET"), ("north-south.csv", "north-south.csv.*'x'")]
)
def test_a_gold_standard_that_does_not_fit_is_refused(tmp_path, file, message):
    (tmp_path / file).write_text("source,target\nx,y\n")
    with pytest.raises(InputError, match=message):
        read_labelled_models(example_path("models"), tmp_path)


@pytest.mark.parametrize(
    ("name", "winner", "published", "floor"),
    [("admission", "AML", (0.698, 0.658), 0.6), ("birth", "OPBOT", (0.565, 0.54), 0.53)],
)
def test_contest_collections(public_data, name, winner, published, floor):
    collection = contest_collection(name)
    best = scores(contest_collection(name, f"published/{winner}").gold, collection.gold)
    np.testing.assert_allclose([best["micro_f1"], best["macro_f1"]], published, atol=6e-4)
    assert scores(one_by_one(LearnedMatcher(), collection), collection.gold)["micro_f1"] >= floor
    assert scores(LearnedMatcher().match_all(collection.models), collection.gold)["micro_f1"] >= floor


def test_markov_on_admission(public_data):
    collection = contest_collection("admission")
    assert scores(one_by_one(MarkovMatcher(), collection), collection.gold)["macro_f1"] >= 0.4
