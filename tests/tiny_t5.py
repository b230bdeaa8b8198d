"""A tiny T5 with random weights, in a folder laid out as Hugging Face's are."""

import base64
import io
import json

import numpy as np
import sentencepiece
from safetensors.numpy import save_file
from sentencepiece.sentencepiece_model_pb2 import ModelProto

UNITS, HIDDEN, HEADS, LAYERS = 16, 24, 2, 1


def write_tiny_t5(folder, examples, gated=False, layers=LAYERS, **tokenizer_settings):
    texts = [text for example in examples for text in example.references] + ["B C D E F G H J K L M N P R S T V W"] * 99
    model = io.BytesIO()
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1} | tokenizer_settings
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        vocab_size=400 + 256 * ids.get("byte_fallback", False),
        hard_vocab_limit=False,
        minloglevel=2,
        **ids,
    )
    size = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()).vocab_size()
    shapes = {"shared": (size, UNITS)} | ({"lm_head": (size, UNITS)} if gated else {})
    for stack, kinds in (("encoder", ["SelfAttention"]), ("decoder", ["SelfAttention", "EncDecAttention"])):
        shapes[f"{stack}.final_layer_norm"] = (UNITS,)
        shapes[f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias"] = (32, HEADS)
        for block in (f"{stack}.block.{number}.layer" for number in range(layers)):
            shapes |= {f"{block}.{at}.layer_norm": (UNITS,) for at in range(len(kinds) + 1)}
            shapes |= {
                f"{block}.{at}.{kind}.{part}": (UNITS, UNITS) for at, kind in enumerate(kinds) for part in "qkvo"
            }
            dense = f"{block}.{len(kinds)}.DenseReluDense"
            shapes |= {f"{dense}.{part}": (HIDDEN, UNITS) for part in (("wi_0", "wi_1") if gated else ("wi",))}
            shapes[f"{dense}.wo"] = (UNITS, HIDDEN)
    rng = np.random.default_rng(0)
    weights = {
        f"{name}.weight": rng.normal(len(shape) == 1, 1.0 if name == "shared" else 0.2, shape).astype("float32")
        for name, shape in shapes.items()
    }
    config = {"model_type": "t5", "vocab_size": size, "num_layers": layers, "num_heads": HEADS, "d_model": UNITS}
    config |= {"d_ff": HIDDEN, "d_kv": UNITS // HEADS}
    config |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if gated else {}
    folder.mkdir(exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    (folder / "spiece.model").write_bytes(model.getvalue())
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def resave_as_transformers_5(folder):
    """It calls every T5 tied, names the scaling apart, and writes the tokenizer only as JSON."""
    config = json.loads((folder / "config.json").read_text())
    config |= {"scale_decoder_outputs": config.get("tie_word_embeddings", True), "tie_word_embeddings": True}
    (folder / "config.json").write_text(json.dumps(config))
    model = ModelProto.FromString((folder / "spiece.model").read_bytes())
    characters = base64.b64encode(model.normalizer_spec.precompiled_charsmap).decode()
    tokenizer = {
        "normalizer": {"type": "Precompiled", "precompiled_charsmap": characters},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [{"type": "WhitespaceSplit"}, {"type": "Metaspace"}]},
        "model": {"type": "Unigram", "unk_id": 2, "vocab": [[one.piece, one.score] for one in model.pieces]},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "spiece.model").unlink()
