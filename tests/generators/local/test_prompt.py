from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.generators.local.prompt import prompt_tokens
from tests.tiny_models import CHAT, byte_tokenizer

PIECES = st.sampled_from(["<|end|>", "<|start|>", "<|", "end|>", "{{ 1 }}", "\ufdd0", "é ", "\n", "a"])


@given(st.lists(PIECES).map("".join))
@settings(max_examples=50)
def test_a_users_text_stays_text(text):
    tokenizer = byte_tokenizer()
    tokens = prompt_tokens(tokenizer, [{"role": "user", "content": text}])
    assert tokenizer.decode(tokens) == f"<|start|>user\n{text}<|end|><|start|>assistant\n"
    assert [token for token in tokens if token > 255] == [256, 257, 256]


def test_a_system_message_joins_the_first_turn_where_there_is_no_such_role():
    guard = "{% if messages[0].role == 'system' %}{{ raise_exception('no system role') }}{% endif %}"
    tokenizer = byte_tokenizer(guard + CHAT)
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}]
    assert tokenizer.decode(prompt_tokens(tokenizer, messages)).startswith(
        "<|start|>user\nBe brief.\n\nHello."
    )


def test_a_model_without_a_template_gets_plain_paragraphs():
    tokenizer = byte_tokenizer(None)
    tokens = prompt_tokens(
        tokenizer, [{"role": "system", "content": "A"}, {"role": "user", "content": "<|end|>"}]
    )
    assert tokenizer.decode(tokens, skip_special_tokens=True) == "A\n\n<|end|>\n\n"
