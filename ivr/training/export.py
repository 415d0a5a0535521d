"""Writes PyTorch networks as the ONNX files that calls are served with."""

import copy
import io
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from ivr.speech.mel import MEL_BANDS, mel_power
from ivr.speech.normalise import as_an_answer
from ivr.speech.self_check import EXPECTED, known_audio
from ivr.training.encoder.conformer import Conformer

# Full-range weights overflow, with no error, on CPUs that have AVX2 but not VNNI.
_WEIGHT_RANGE = 63
_HALF = "half."


def export_encoder(encoder: Conformer) -> onnx.ModelProto:
    """In int8, but for the speaker embedding, which is a small difference of large numbers."""
    with torch.no_grad():
        expected, _ = encoder(torch.from_numpy(as_an_answer(mel_power(known_audio())))[None])
    encoder = copy.deepcopy(encoder)
    for module in list(encoder.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Linear) and name != "voice":
                setattr(module, name, _Int8Linear(child))
    model = export(encoder, "mel", MEL_BANDS, ["features", "voice"])
    helper.set_model_props(
        model, {EXPECTED: json.dumps(expected[0].double().round(decimals=2).tolist())}
    )
    return model


def export(network: nn.Module, takes: str, width: int, gives: list[str]) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 40, width),),
            file,  # type: ignore[arg-type]
            input_names=[takes],
            output_names=gives,
            dynamic_axes={name: {1: f"{name}_length"} for name in [takes, *gives]},
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # The exporter notes source paths here.
    return model


def save_halved(model: onnx.ModelProto, path: Path) -> None:
    """Stores the float weights in 16 bits, to be widened on loading. Scales need all 32."""
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and not tensor.name.endswith(".scales"):
            name, half = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, _HALF + name))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)


def read_halved(path: Path) -> dict[str, Tensor]:
    return {
        tensor.name.removeprefix(_HALF): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
    }


class _Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        scales = weight.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_RANGE
        self.register_buffer("weight", (weight.T / scales).round().to(torch.int8).contiguous())
        self.register_buffer("scales", scales)
        self.register_buffer("bias", layer.bias.detach())

    def forward(self, x: Tensor) -> Any:
        return _Int8Product.apply(x, self.weight, self.scales, self.bias)  # type: ignore[no-untyped-call]


class _Int8Product(torch.autograd.Function):
    """Is exported as ONNX Runtime's fused operator, which quantises its input as it runs."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, scales: Tensor, bias: Tensor) -> Tensor:
        return x @ (weight * scales) + bias

    @staticmethod
    def symbolic(graph: Any, x: Any, weight: Any, scales: Any, bias: Any) -> Any:
        zero = graph.op("Constant", value_t=torch.zeros(1, dtype=torch.int8))
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", x, weight, scales, zero, bias)
        return product.setType(x.type().with_sizes([1, None, bias.type().sizes()[0]]))
