"""The parts of the neural predictors, against torch's own layers and against brute force."""

import numpy as np
import pytest
import torch

from procmine.streams.baselines.dynatrain import DynaTrainCDD
from procmine.streams.baselines.gan import GAN, Player
from procmine.streams.baselines.landmark import Landmark
from procmine.streams.baselines.last_drift import LastDrift
from procmine.streams.baselines.tfclpm import TFCLPM
from procmine.streams.networks.attention import AttentionNetwork, attend
from procmine.streams.networks.checkpoints import checkpoint, restore
from procmine.streams.networks.dense import DenseNetwork
from procmine.streams.networks.training import sample_losses
from procmine.streams.networks.window import as_batch, batches, bucket_of, fit_buckets


@pytest.fixture
def random():
    torch.manual_seed(0)
    return np.random.default_rng(0)


def play(predictor, traces):
    for trace in traces:
        case = predictor.events_seen
        for activity in trace:
            predictor.learn_one(case, activity)
    return predictor


def test_attention_agrees_with_its_formula(random):
    queries, keys, values = (torch.tensor(random.normal(size=(3, tokens, 8))) for tokens in (2, 5, 5))
    heads = [(queries[..., h] @ keys[..., h].mT / 2).softmax(2) @ values[..., h] for h in (slice(4), slice(4, 8))]
    torch.testing.assert_close(attend(queries, torch.cat([keys, values], 2), heads=2), torch.cat(heads, 2))


@pytest.mark.parametrize("prompting", ["prefix", "prompt"])
def test_a_sample_trains_only_its_own_buckets_prompt(prompting):
    network = AttentionNetwork(3, 3, prompting=prompting, buckets=4)
    network(torch.tensor([[0, 1, 2, 1], [1, 2, 3, 3]])).square().sum().backward()
    assert network.expert.bucket_prompts.grad.flatten(1).any(1).tolist() == [False, True, False, True]


def test_one_more_activity_equals_reading_the_longer_prefix(random):
    player, inputs = Player(4, 1), torch.tensor(random.integers(1, 5, (6, 4)))
    stepped = player.after(player.read(inputs[:, :-1]), torch.eye(4)[inputs[:, -1] - 1])
    torch.testing.assert_close(stepped, player.output(player.read(inputs)[0]))


def test_without_supervision_the_gans_generator_learns_only_through_the_discriminator(monkeypatch):
    monkeypatch.setattr(Player, "after", lambda player, state, drawn: 0 * drawn[:, :1] + player.output.bias)

    def chance_of_the_truth(**options):
        predictor = play(GAN(window=50, prefix_length=2, **options), ["ab"] * 50)
        return predictor.predict_proba_one("new")["a"]

    assert chance_of_the_truth(supervised=0) < 0.7 and chance_of_the_truth() > 0.95


def test_the_gan_warms_up_once_on_its_first_500_events(monkeypatch):
    steps = []
    monkeypatch.setattr(GAN, "_step", lambda gan, batch: steps.append(gan.events_seen) or gan.optimiser.step())
    play(GAN(epochs=1, warm_up=30), ["ab"] * 750)
    assert [events for events in steps if events > 256] == [500] * 30 + [1000] * 2 + [1500] * 2


def test_sensitivity_agrees_with_autograd(random):
    network, inputs = DenseNetwork(4, 3).double().eval(), torch.tensor(random.integers(0, 5, (9, 3)))
    weights = dict(network.named_parameters())
    each = [torch.autograd.grad(network(row[None]).softmax(1).square().sum(), [*weights.values()]) for row in inputs]
    expected = {name: torch.stack(parts).abs().mean(0) for name, *parts in zip(weights, *each, strict=True)}
    torch.testing.assert_close(network.sensitivity(inputs), expected)


def test_merging_equal_prefixes_keeps_the_loss(random):
    samples, table = random.integers(1, 4, (200, 3)), torch.tensor(random.normal(size=(4, 4, 3)))
    batch = as_batch(samples)
    plain = torch.nn.functional.cross_entropy(table[tuple(samples[:, :2].T)], torch.tensor(samples[:, 2] - 1))
    assert len(batch.inputs) == 9
    torch.testing.assert_close(sample_losses(table[tuple(batch.inputs.T)], batch).mean(), plain)


def test_each_epoch_holds_each_sample_once(random):
    samples = np.column_stack([np.zeros(23, int), np.arange(1, 24)])
    steps = batches(samples, size=5, epochs=2, limit=None, random=random)
    assert max(len(batch.targets) for batch in steps) == 5
    assert sorted(np.concatenate([batch.targets for batch in steps])) == sorted([*range(23)] * 2)


@pytest.mark.parametrize("count", range(1, 7))
def test_buckets_hold_any_length(random, count):
    for lengths in ([0], [0, 1], [5] * 9, random.integers(0, 40, 500)):
        buckets = bucket_of(np.arange(100), fit_buckets(lengths, count))
        assert buckets.max() < count and (count == 1 or buckets[0] != buckets[1])


@pytest.mark.parametrize("kind", [torch.optim.AdamW, torch.optim.NAdam, torch.optim.Adagrad, torch.optim.SGD])
def test_a_grown_network_learns_on_as_the_small_one_would(kind):
    def descend(network, optimiser, steps):
        for _ in range(steps):
            (network.weight[:2, :3] - 3).square().sum().backward()
            optimiser.step()
            optimiser.zero_grad()

    small, large = torch.nn.Linear(3, 2), torch.nn.Linear(5, 4)
    first, second = kind(small.parameters(), lr=0.1), kind(large.parameters(), lr=0.1)
    descend(small, first, 3)
    new_rows = large.weight[2:].clone()
    restore(large, second, checkpoint(small, first))
    assert torch.equal(large.weight[2:], new_rows)
    descend(small, first, 7)
    descend(large, second, 7)
    torch.testing.assert_close(large.weight[:2, :3], small.weight)


def test_unshuffled_batches_end_with_the_last_samples():
    samples = np.column_stack([np.zeros(6, int), np.arange(1, 7)])
    steps = batches(samples, size=2, epochs=2, limit=4, random=None)
    assert [batch.targets.tolist() for batch in steps] == [[4, 5], [0, 1], [2, 3], [4, 5]]


def test_landmark_weighs_the_whole_past_and_last_drift_the_present():
    traces, settings = ["ab"] * 300 + ["ac"] * 100, {"window": 100, "prefix_length": 2}
    landmark, last_drift = play(Landmark(**settings), traces), play(LastDrift(drifts=[600], **settings), traces)
    for predictor in (landmark, last_drift):
        predictor.learn_one("new", "a")
    assert (landmark.predict_one("new"), last_drift.predict_one("new")) == ("b", "c")


def test_tfclpm_keeps_a_rare_sample_and_its_penalty_holds_weights():
    traces, settings = ["ab"] * 40 + ["ac"] + ["ab"] * 150, {"window": 50, "prefix_length": 2}
    assert 3 in play(TFCLPM(hard_samples=2, **settings), traces).hardest[:, -1]

    def after_a_drift(penalty):
        predictor = play(TFCLPM(penalty=penalty, hard_samples=0, **settings), ["ab", "ac"] * 50 + ["ac"] * 50)
        predictor.learn_one("new", "a")
        return predictor.predict_proba_one("new")["b"]

    assert after_a_drift(1000) > 2 * after_a_drift(0)


def test_dynatrain_rests_until_a_drift():
    predictor = play(DynaTrainCDD(epochs=2), ["abcd"] * 1000)
    rested_since = predictor.last_update
    assert play(predictor, ["abcd"] * 500).last_update == rested_since
    assert play(predictor, ["acbd"] * 200).learning_since == pytest.approx(6000, abs=200)
