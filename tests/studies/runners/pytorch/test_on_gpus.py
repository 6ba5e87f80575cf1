"""What goes wrong on a GPU: half precision, assertions on the device, and tensors that stay."""

import pytest
from networks import curves, mse, network, nn, on_each_device, on_grid, sgd, table, torch

from halfstep.studies import tune_model

X, Y = (part.float() for part in table())


@on_each_device
@pytest.mark.parametrize("around_the_study", [False, True])
def test_float16_keeps_small_gradients(device, around_the_study):
    model, half = network().float().to(device), torch.autocast(device, torch.float16)

    def tiny(model, batch):
        return 1e-8 * mse(model(batch[0]).float(), batch[1])

    def study(batch_loss):
        settings = {"values": [1e6, 1e7], "clip": 1e-7, "validation": [(X, Y)]}
        return on_grid(model, sgd(model), None, [(X, Y)], batch_loss=batch_loss, **settings)

    exact = study(tiny)
    result = half(study)(tiny) if around_the_study else study(half(tiny))
    assert curves(exact)[1e7][-1] < 0.8 * curves(exact)[1e7][0]
    assert curves(result)[1e7] == pytest.approx(curves(exact)[1e7], rel=0.01, abs=0)
    assert result.history[1].score == pytest.approx(exact.history[1].score, rel=0.01, abs=0)
    assert "float16" in result.details["why_serial"]


@on_each_device
def test_a_step_that_overflows_float16_is_skipped_as_by_a_grad_scaler(device):
    model, x, y = network().float().to(device), X.to(device), Y.to(device)
    batch_loss = torch.autocast(device, torch.float16)(lambda m, b: mse(m(b[0]).float(), b[1]))
    result = on_grid(model, sgd(model), None, [(X, Y)], batch_loss=batch_loss, values=[0.1])
    optimizer, scaler, expected = sgd(model, lr=0.1), torch.amp.GradScaler(device), []
    for _ in range(8):
        optimizer.zero_grad()
        scaler.scale(loss := batch_loss(model, (x, y))).backward()
        scaler.step(optimizer)
        scaler.update()
        expected.append(loss.item())
    assert expected[0] == expected[1] > expected[-1]
    assert curves(result)[0.1] == pytest.approx(expected)


class Vae(nn.Module):
    def __init__(self):
        super().__init__()
        self.encode, self.decode = nn.Linear(4, 4), nn.Linear(2, 4)

    def forward(self, x):
        mean, log_variance = self.encode(x).chunk(2, dim=1)
        code = mean + torch.randn(mean.shape, device=x.device) * (log_variance / 2).exp()
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).sum() / 2
        return nn.BCELoss(reduction="sum")(self.decode(code).sigmoid(), x) + divergence


class Policy(nn.Linear):
    def forward(self, x):
        odds = super().forward(x).exp()
        odds = odds / odds.sum(1, keepdim=True)
        return -odds.gather(1, torch.multinomial(odds, 1)).log().mean()


@on_each_device
@pytest.mark.parametrize("lanes", [1, 2])
@pytest.mark.parametrize("make", [Vae, lambda: Policy(4, 3)])
def test_a_nan_where_a_probability_belongs_is_divergence_and_loses_no_model(make, lanes, device):
    torch.manual_seed(0)
    model, batches = make().to(device), [(X.sigmoid(),)]
    before = [weight.tolist() for weight in model.parameters()]
    settings = {"values": [1e-3, 1e6], "lanes": lanes, "validation": batches}
    result = on_grid(model, sgd(model), None, batches, **settings)
    assert [(t.verdict, t.loss) for t in result.history if t.step_size == 1e6] == [
        ("diverged", None)
    ]
    assert len(curves(result)[1e-3]) == 8
    assert [weight.tolist() for weight in model.parameters()] == before


@on_each_device
def test_a_vae_is_tuned_to_its_edge_in_lanes(device):
    torch.manual_seed(0)
    model, search = Vae().to(device), {"width": 8}
    result = tune_model(model, sgd(model), None, [(X.sigmoid(),)], steps=40, search=search)
    assert (result.outcome, result.details["why_serial"]) == ("edge_found", None)
    assert all(trial.verdict != "failed" for trial in result.history)


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.GRU(1, 1, batch_first=True)

    def forward(self, x, counts):
        packed = nn.utils.rnn.pack_padded_sequence(x, counts, True, enforce_sorted=False)
        return self.layer(packed)[1][0]


@on_each_device
def test_sequences_are_packed_by_lengths_on_the_cpu(device):
    torch.manual_seed(0)
    model, batch = Packed(), (X[..., None], torch.arange(32) % 4 + 1, Y)
    expected = mse(model(*batch[:2]), Y).item()
    result = on_grid(model.to(device), sgd(model), mse, [batch], validation=[batch])
    assert curves(result)[0.1][0] == pytest.approx(expected, rel=1e-3)
    assert curves(result)[0.1][-1] < expected
