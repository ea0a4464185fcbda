import numpy as np
import pytest
from harness import Graph, check

GATES = {"LSTM": 4, "GRU": 3, "RNN": 1}


def layer(g, kind, hidden, direction, extras=(), **attributes):
    count, rows = 1 + (direction == "bidirectional"), GATES[kind] * hidden
    weights = [g.weight(count, rows, 8), g.weight(count, rows, hidden), g.weight(count, 2 * rows)]
    x = g.input("x", ["T", "B", 8])
    outputs = 3 if kind == "LSTM" else 2
    return getattr(g, kind)(
        x, *weights, *extras, hidden_size=hidden, direction=direction, outputs=outputs, **attributes
    )


def test_one_program_takes_any_length(tmp_path):
    g = Graph()
    model = g.model(*layer(g, "LSTM", 8, "bidirectional"))
    for program in check(model, tmp_path, *(g.feed(T=t, B=1) for t in (1, 7, 40))).values():
        assert program.report["operators"]["final"] == 2
        assert program.count("lstm") == program.count("linear") == 1


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize(
    "kind, hidden, attributes",
    [
        ("LSTM", 150, {}),
        ("LSTM", 21, {"clip": 0.4}),
        ("LSTM", 21, {"input_forget": 1}),
        ("LSTM", 5, {"activations": ["HardSigmoid", "Relu", "Softsign"]}),
        ("GRU", 150, {}),
        ("GRU", 21, {"linear_before_reset": 1, "clip": 0.4}),
        ("RNN", 21, {"activations": ["Relu"]}),
    ],
)
def test_states_lengths_and_options(kind, hidden, attributes, direction, tmp_path):
    g = Graph()
    count = 1 + (direction == "bidirectional")
    extras = [g.input("lengths", ["B"], np.int32), g.input("h", [count, "B", hidden])]
    if kind == "LSTM":
        extras += [g.input("c", [count, "B", hidden]), g.weight(count, 3 * hidden)]
    attributes = {k: v * count if k == "activations" else v for k, v in attributes.items()}
    if "HardSigmoid" in attributes.get("activations", []):
        attributes |= {"activation_alpha": [0.3] * count, "activation_beta": [0.4] * count}
    model = g.model(*layer(g, kind, hidden, direction, extras, **attributes))
    lengths = [np.array(some, np.int32) for some in ([6, 1, 4], [0, 6, 0])]
    check(model, tmp_path, *(g.feed(T=6, B=3) | {"lengths": some} for some in lengths))
