import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from procmine import InputError, example_path
from procmine.matching.learned.embedding import DEFAULT_MODEL, DEFAULT_REVISION, _load, _model_file, embed
from procmine.matching.learned.opposites import opposites, polarities
from procmine.matching.markov.labels import annotate
from procmine.matching.markov.wordnet import NOUN, VERB, as_verb, concept_counts, lin, open_wordnet, wordnet


@pytest.mark.parametrize(
    ("word_class", "words"),
    [(NOUN, "invoice bill student letter test exam truck"), (VERB, "check verify send receive reject pay")],
)
def test_lin_equals_nltk_over_all_senses(word_class, words):
    for first, second in combinations(words.split(), 2):
        expected = max(
            ours.lin_similarity(theirs, concept_counts())
            for ours in wordnet().synsets(first, word_class)
            for theirs in wordnet().synsets(second, word_class)
        )
        assert lin(first, second, word_class) == pytest.approx(expected)


def test_lin_answers_where_nltk_raises():
    assert (lin("entity", "dog"), lin("beautiful", "pretty"), lin("sku", "sku")) == (0, 0, 1)


def test_wordnet_opens_when_installed_as_a_hard_link_that_others_may_write(tmp_path):
    shutil.copy(example_path("wordnet/wordnet.zip"), tmp_path / "cached.zip")
    (tmp_path / "cached.zip").chmod(0o666)
    (tmp_path / "wordnet.zip").hardlink_to(tmp_path / "cached.zip")
    assert open_wordnet(tmp_path / "wordnet.zip").synset("dog.n.01").offset() == 2084071


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Forward Request to Insurance Department", ("forward", "request", "insurance department", "verb-object")),
        ("Calculate Costs for Production", ("calculate", "costs", "production", "verb-object")),
        ("User Registration for ERP System", ("register", "user", "erp system", "action-noun")),
        ("Creation of the offer", ("create", "offer", "", "action-noun")),
        ("Send letter of acceptance", ("send", "letter acceptance", "", "verb-object")),
        ("Checking if complete", ("check", "", "complete", "action-noun")),
        ("Documents received", ("receive", "document", "", "action-noun")),
        ("Fill in the form", ("fill_in", "form", "", "verb-object")),
        ("Check and sign contract", ("check sign", "contract", "", "verb-object")),
        ("XYZ", ("", "xyz", "", "no action")),
        ("", ("", "", "", "no action")),
    ],
)
def test_annotation(label, expected):
    assert annotate([label])[label][:4] == expected


def test_the_collection_decides_before_word_frequency():
    label = "Order shipment to customer"
    assert annotate([label])[label].decided_by == "frequency"
    assert annotate([label, "Receive order"])[label] == ("ship", "order", "customer", "action-noun", "collection")
    assert annotate([label, "Receive shipment"])[label].action == "order"


def assert_embeds_as(model, expected):
    """The expected values are from sentence-transformers 6.3."""
    np.testing.assert_allclose(embed(["Check invoice", "Rechnung prüfen"], model)[:, :4], expected, atol=2e-5)


def test_embeddings_equal_those_of_sentence_transformers():
    assert_embeds_as(DEFAULT_MODEL, [[-0.02358, 0.05353, 0.00633, -0.05584], [-0.06585, 0.07495, -0.03353, 0.00851]])


def test_multilingual_embeddings_equal_those_of_sentence_transformers(multilingual_model):
    expected = [[0.01418, 0.05512, -0.04631, -0.08434], [-0.01525, 0.07432, -0.06463, -0.00501]]
    assert_embeds_as(multilingual_model, expected)


def test_a_model_in_a_folder(tmp_path):
    from huggingface_hub import try_to_load_from_cache

    expected = embed(["Pay"])
    (tmp_path / "1_Pooling").mkdir()
    for name in ["config.json", "modules.json", "tokenizer.json", "model.safetensors", "1_Pooling/config.json"]:
        (tmp_path / name).symlink_to(try_to_load_from_cache(DEFAULT_MODEL, name, revision=DEFAULT_REVISION))
    np.testing.assert_allclose(embed(["Pay"], tmp_path), expected, atol=1e-6)


@pytest.mark.parametrize("folder", ["", "missing"])
def test_a_missing_model_names_the_offline_matcher(tmp_path, folder):
    with pytest.raises(InputError, match="MarkovMatcher"):
        embed(["Pay"], tmp_path / folder)


class Hub(BaseHTTPRequestHandler):
    """Serves the default model, with the server's `fault`."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        if self.server.fault == "silent":
            return None
        file = self.server.files / self.path.partition(f"/{DEFAULT_REVISION}/")[2]
        if self.server.fault == "refuses" or not file.is_file():
            return self.send_error(403)
        self.send_response(200)
        headers = {
            "ETag": file.resolve().name,
            "X-Repo-Commit": DEFAULT_REVISION,
            "Content-Length": file.stat().st_size,
        }
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return file

    def do_GET(self):
        if file := self.do_HEAD():
            breaks_off = self.server.fault == "breaks off" and file.suffix == ".safetensors"
            with file.open("rb") as stream:
                self.wfile.write(stream.read(1000 if breaks_off else -1))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub on this machine, and an empty cache."""
    from huggingface_hub import constants, try_to_load_from_cache

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.expected, server.requests = embed(["Pay"]), []
        server.files = Path(try_to_load_from_cache(DEFAULT_MODEL, "config.json", revision=DEFAULT_REVISION)).parent
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_address[1]}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        monkeypatch.setattr("procmine.matching.learned.embedding._load", _load.__wrapped__)
        yield server
        server.shutdown()


def test_a_hub_that_does_not_answer_is_asked_only_once(hub):
    hub.fault = "silent"
    with pytest.raises(InputError, match="MarkovMatcher"):
        embed(["Pay"])
    assert sum(DEFAULT_MODEL in request for request in hub.requests) == 1


@pytest.mark.parametrize("fault", ["refuses", "breaks off"])
def test_a_failed_download_leaves_nothing_in_the_way_of_the_next(hub, fault):
    hub.fault = fault
    with pytest.raises(InputError, match=r"cannot be loaded.*MarkovMatcher"):
        embed(["Pay"])
    hub.fault = None
    np.testing.assert_allclose(embed(["Pay"]), hub.expected, atol=1e-6)
    asked = [request for request in hub.requests if DEFAULT_MODEL in request]
    assert asked and all("/1110a243fdf4706b3f48f1d95db1a4f5529b4d41/" in request for request in asked)
    hub.requests.clear()
    embed(["Pay"])
    assert not hub.requests


def are_opposite(first, second, model=DEFAULT_MODEL):
    ours, theirs = polarities([first], model), polarities([second], model)
    answer = np.any(opposites(ours, theirs))
    assert answer == np.any(opposites(theirs, ours))
    return answer


@pytest.mark.parametrize(
    "pair",
    [
        "Accept order / Reject order",
        "Send letter of acceptance / Send rejection",
        "Loan approved / Loan denied",
        "Lock account / Unlock account",
        "Register car / Deregister car",
        "Activate card / Block card",
        "Pick up car / Drop off car",
        "Assign seat / Unassign seat",
        "Send invoice / Receive invoice",
        "Goods are available / Goods are not available",
        "Documents complete / Documents incomplete",
        "Check in guest / Check out guest",
        "Order isn't paid / Order is paid",
        "Antrag annehmen / Antrag ablehnen",
        "Open ticket / Close ticket",
    ],
)
def test_opposites(pair):
    assert are_opposite(*pair.split(" / "))


@pytest.mark.parametrize(
    "pair",
    [
        "Accept order / Approve order",
        "Accept or reject order / Reject order",
        "Order not approved / Order rejected",
        "Fill in form / Fill out form",
        "Display order / Show order",
        "Order not paid / Order unpaid",
        "Receive rejection / Rejected",
    ],
)
def test_not_opposites(pair):
    assert not are_opposite(*pair.split(" / "))


@pytest.mark.parametrize("pair", ["Accettare ordine / Rifiutare ordine", "Принять заказ / Reject order"])
def test_opposites_in_other_languages(pair, multilingual_model):
    assert are_opposite(*pair.split(" / "), multilingual_model)


def test_threads_share_wordnet():
    def verbs(nouns):
        return [as_verb.__wrapped__(noun) for noun in nouns]

    nouns = sorted(wordnet().all_lemma_names("n"))[20_000:21_200]
    with ThreadPoolExecutor(4) as pool:
        together = [verb for part in pool.map(verbs, np.reshape(nouns, (4, -1)).tolist()) for verb in part]
    assert together == verbs(nouns)


def test_a_model_file_that_was_cut_short_is_named(tmp_path):
    (tmp_path / "1_Pooling").mkdir()
    for name in ("config.json", "modules.json", "1_Pooling/config.json", "model.safetensors"):
        with _model_file(DEFAULT_MODEL, name).open("rb") as whole:
            (tmp_path / name).write_bytes(whole.read(100_000))
    with pytest.raises(InputError, match=r"model\.safetensors: .* cut short\. Replace it"):
        embed(["Check claim"], tmp_path)
