"""Small PyTorch models with known answers. Importing this skips the test if torch is absent."""

import pytest

from halfstep.studies import tune_model

torch = pytest.importorskip("torch")
nn = torch.nn
torch.set_num_threads(1)

mse = nn.functional.mse_loss

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def table(rows=32, columns=4):
    draws = torch.Generator().manual_seed(1)
    x = torch.randn(rows, columns, generator=draws, dtype=torch.float64)
    return x, x.sum(1, keepdim=True) + x[:, :1].sin() + 3


def edge_of(x):
    """Gradient descent on the mean squared error of a linear model diverges at 2/L."""
    design = torch.cat([x, torch.ones_like(x[:, :1])], dim=1)
    return 1 / torch.linalg.eigvalsh(design.T @ design / len(x))[-1].item()


def linear():
    torch.manual_seed(0)
    return nn.Linear(4, 1).double()


def network(*middle):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 8), *middle, nn.Tanh(), nn.Linear(8, 1)).double()


def sgd(model, **settings):
    return torch.optim.SGD(model.parameters(), **settings)


def shuffled(**settings):
    rows = torch.utils.data.TensorDataset(*table())
    return torch.utils.data.DataLoader(rows, batch_size=8, shuffle=True, **settings)


def on_grid(*parts, values=(1e-3, 1e-2, 0.1), steps=8, **settings):
    """A study of just these step sizes."""
    search = {"name": "grid", "values": list(values), "refine": False}
    return tune_model(*parts, search=search, steps=steps, **settings)


def curves(result):
    """The losses of each step size, which for a run of up to ten steps are all of them."""
    searched = [trial for trial in result.history if trial.purpose == "search"]
    return {trial.step_size: [loss for _, loss in trial.curve] for trial in searched}


def scores(result):
    """The validation scores of each step size."""
    searched = [trial for trial in result.history if trial.purpose == "search"]
    return {trial.step_size: [score for _, score in trial.score_curve] for trial in searched}


def plain_loop(model, optimizer, batches, after_step=lambda: None, clip=None):
    """The losses of an ordinary training loop."""
    losses = []
    for x, y in batches:
        optimizer.zero_grad()
        loss = mse(model(x), y)
        loss.backward()
        if clip:
            nn.utils.clip_grad_norm_(model.parameters(), clip)
        optimizer.step()
        after_step()
        losses.append(loss.item())
    return losses


def both_ways(model, optimizer, loss, loader, rel=1e-6, **settings):
    """The result with lanes allowed, having checked it against serial runs."""
    result = on_grid(model, optimizer, loss, loader, **settings)
    serial = on_grid(model, optimizer, loss, loader, **{**settings, "lanes": 1})
    assert [t.verdict for t in result.history] == [t.verdict for t in serial.history]
    for rate, losses in curves(serial).items():
        assert curves(result)[rate] == pytest.approx(losses, rel=rel)
    for rate, values in scores(serial).items():
        assert scores(result)[rate] == pytest.approx(values, rel=rel)
    return result
