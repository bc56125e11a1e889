"""Real architectures with a few random weights, for what one small trained model cannot cover."""

from functools import cache

import evenhand  # noqa: F401  (switches telemetry off before the libraries load)
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Request

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CHAT = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
_SHAPE = {
    "vocab_size": 258,
    "hidden_size": 96,
    "intermediate_size": 160,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "max_position_embeddings": 1024,
    "bos_token_id": None,
    "eos_token_id": 257,
    "pad_token_id": None,
    "initializer_range": 0.1,
}


@cache
def byte_tokenizer(template=CHAT):
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    core = Tokenizer(models.BPE({letter: number for number, letter in enumerate(alphabet)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    core.add_special_tokens(["<|start|>", "<|end|>"])
    return PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<|end|>", chat_template=template)


def save_model(folder, kind="llama", template=CHAT, **settings):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    heads = {} if kind in ("gpt2", "bloom", "mamba") else {"num_key_value_heads": 2, "head_dim": 32}
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(kind, **_SHAPE | heads | settings)).eval()
    with torch.no_grad():
        # Gains start as ones and biases as zeros, which would hide a graph that ignored them.
        for parameter in model.parameters():
            if parameter.dim() == 1:
                parameter += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    byte_tokenizer(template).save_pretrained(folder)
    return model


def local(model, **settings):
    return Generator(name="own", provider="local", model=str(model), **settings)


def ask(text, max_tokens=12, seed=0, **sampling):
    body = {"messages": [{"role": "user", "content": text}], "max_tokens": max_tokens, "seed": seed}
    return Request(f"{text[-40:]} {max_tokens} {seed}", body | sampling, 0, max_tokens)


def plain_logs(model, prompt, text):
    """Each token's log-probability from one forward pass, with no cache and no batch."""
    import torch

    with torch.inference_mode():
        logs = model(torch.tensor([prompt + text]), use_cache=False).logits[0].log_softmax(1)
    return [float(logs[at, token]) for at, token in enumerate(text, len(prompt) - 1)]
