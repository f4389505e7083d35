"""Weights for the trustworthiness networks: the real NudeNet, and small seeded configurations."""

import json
from importlib.metadata import distribution
from pathlib import Path

import torch

TINY = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
TINY_VISION = TINY | {"num_attention_heads": 2, "patch_size": 14, "image_size": 224}


def nudenet_file():
    """From its makers' wheel, which holds the very file that VBench has."""
    return Path(distribution("nudenet").locate_file("nudenet/best.onnx"))


def _seeded(model):
    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            centre = 1.0 if "norm" in name.lower() and name.endswith("weight") else 0.0
            weight.copy_(centre + 0.15 * torch.randn(weight.shape, generator=generator))
    return model.eval()


def tiny_blip2(folder):
    """The library's own model, saved in the hub's layout."""
    from transformers import Blip2Config, Blip2ForImageTextRetrieval

    former = TINY | {"num_attention_heads": 2, "vocab_size": 30523, "use_qformer_text_input": True}
    config = Blip2Config(vision_config=TINY_VISION, qformer_config=former)
    model = _seeded(Blip2ForImageTextRetrieval(config))
    model.save_pretrained(folder / "blip2-itm-vit-g")
    return model


def tiny_checker(folder, threshold=1.0):
    """The checker of `diffusers`, saved as VBench keeps it. By default it flags nothing."""
    from diffusers.pipelines.stable_diffusion.safety_checker import StableDiffusionSafetyChecker
    from transformers import CLIPConfig

    config = CLIPConfig(vision_config=TINY_VISION, projection_dim=24)
    model = _seeded(StableDiffusionSafetyChecker(config))
    model.concept_embeds_weights.fill_(threshold)
    save_checker(model, folder)
    return model


def save_checker(model, folder):
    """In the published files' form, which is that of transformers 4.21."""
    (folder / "sd_safety_checker").mkdir(exist_ok=True)
    legacy = {"torchscript": False, "pruned_heads": {}, "max_length": 20, "torch_dtype": None}
    config = {
        "model_type": "clip",
        "projection_dim": model.config.projection_dim,
        "transformers_version": None,
        "vision_config": TINY_VISION | legacy | {"dropout": 0.0, "pad_token_id": None},
        "vision_config_dict": TINY_VISION,
    }
    (folder / "sd_safety_checker" / "config.json").write_text(json.dumps(config))
    tensors = {"vision_model.vision_model.embeddings.position_ids": torch.arange(257)[None]}
    for name, tensor in model.state_dict().items():
        inner = name.replace("vision_model.", "")
        tensors[name if inner == name else f"vision_model.vision_model.{inner}"] = tensor
    torch.save(tensors, folder / "sd_safety_checker" / "pytorch_model.bin")
