"""Requests that run as they are, for the OpenAPI document."""

from fastapi.openapi.models import Example

SPECS: dict[str, Example] = {
    "study": {
        "summary": "Find the edge and a step size",
        "value": {"problem": {"name": "quadratic", "eigenvalues": [1, 10]}},
    },
    "run": {
        "summary": "One run with a given step size",
        "value": {
            "kind": "run",
            "problem": "rosenbrock",
            "optimizer": {"name": "adam", "step_size": 0.01},
        },
    },
    "compare": {
        "summary": "Tune and rank several optimizers",
        "value": {"kind": "compare", "problem": "rosenbrock", "optimizers": ["gd", "adam"]},
    },
    "scale": {
        "summary": "Tune at small sizes, and predict at a larger one",
        "value": {
            "kind": "scale",
            "problem": "rosenbrock",
            "optimizer": "adam",
            "scale": {"over": "steps", "sizes": [50, 100, 200], "to": 800},
        },
    },
    "external": {
        "summary": "A study whose trials your own workers run",
        "value": {"problem": "external", "steps": 100},
    },
}
