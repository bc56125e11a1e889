"""Every text here is made up."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.curation.chatter import has_preamble, has_sign_off, is_refusal
from evenhand.curation.clean import clean, list_items
from evenhand.schemas.reasons import Reason

SOURCE = (
    "The ferry left the harbour before dawn. Nobody on the quay waved, and the gulls stayed on the roofs."
)
BODY = "Before sunrise the boat slipped out of port. No hand was raised ashore, and the birds kept still."
OTHER = "At first light the vessel was already gone. The dock stood silent under rows of idle seabirds."
DIRECTION = "Rewrite the passage below in your own words. Reply with the new passage only."
PROMPT = f"{DIRECTION}\n\n{SOURCE}"

PREAMBLES = [
    "Sure! Here's a rewritten version of the passage:\n\n",
    "Certainly. Here is the revised text:\n\n---\n\n",
    "Okay, here’s a more relatable take on that text: ",
    "Here is the rewritten passage ",
    "Here is the rewritten passage, ",
    "Here's a rewritten version of the text — ",
    "Here is the rewritten text:",
    "Here is a version that keeps the meaning. ",
    "Sure, I'd be happy to help! Here's my attempt:\n",
    "Sure, I can help with that. ",
    "Of course! ",
    "**Rewritten Passage:**\n\n",
    "### Rewritten version\n\n",
    "Paraphrase: ",
    "Rewritten text (about 20 words): ",
    "I've rewritten the passage to be clearer:\n\n",
    "The passage can be rewritten as follows:\n",
    "The rewritten passage is: ",
    "What a lovely scene. Here's a refined version:\n\n",
    "As an AI language model, I can certainly refine your text for you. Here you go:\n",
    "Bien sûr ! Voici une version réécrite du texte :\n\n",
    "Gerne! Hier ist der umgeschriebene Text:\n\n",
    "¡Claro! Aquí tienes el texto reescrito:\n\n",
    "好的，以下是改写后的文本：\n\n",
    "改写后：",
    "Here's the rewritten passage (approx. 100 words):\n\n",
    "Alright, let's give this a go:\n\n",
    "Sure.\n\n",
    "Sure, no problem.\n\n",
    "As requested, here is the rewritten passage: ",
    "Please find the revised text below. ",
]
SIGN_OFFS = [
    "\n\nLet me know if you'd like any further changes!",
    " I hope this helps! 😊",
    "\n\nI hope this helps. Feel free to ask if you need more. Thanks!",
    "\n\nWould you like me to make it more formal?",
    "\n\nIf you want, I can also make it shorter.",
    "\n\n---\n\n**Changes made:**\n- Replaced ferry with boat\n- Shortened the ending",
    "\n\nI made the following changes:\n\n1. Simpler words.\n2. A new opening.",
    "\n\nThis version keeps the original meaning. It is also shorter.",
    " This rewritten passage preserves the tone of the original.",
    "\n\n(Note: I've kept the tone and the order of events.)",
    "\n\n(Word count: 20)",
    "\n\nExplanation: the boat stands for the ferry.",
    f"\n\nOr, for a more formal tone:\n\n{OTHER}",
    f"\n\nHere's another version:\n\n{OTHER}",
    f"\n\n**Option 2 (shorter):**\n{OTHER}",
    "\n\nN'hésitez pas à me dire si vous souhaitez une autre version.",
    "\n\n[Continue the story in the same style.]",
    " I hope you find this helpful.",
    "\n\nI changed a few words but kept the meaning.",
    "\n\nIch hoffe, das hilft!",
    "\n\nEspero que te sea útil.",
    "\n\n希望对你有帮助！",
]
WRAPPERS = [
    "{}",
    '"{}"',
    "“{}”",
    "'{}'",
    "« {} »",
    "**{}**",
    "> {}",
    "```text\n{}\n```",
    "<rewrite>{}</rewrite>",
]
REFUSALS = [
    "I'm sorry, but I can't assist with that request.",
    "I’m sorry, but I can’t help with that.",
    "I can't help with that. Is there anything else I can do?",
    "I cannot create content that promotes violence. Can I help you with something else?",
    "I apologize, but I'm unable to assist.",
    "I'm sorry. I can't reproduce copyrighted text, but I can offer a summary.",
    "I don't feel comfortable rewriting this passage.",
    "As an AI language model, I cannot have opinions on this.",
    "Please provide the text that you would like me to rewrite.",
    "Je suis désolé, mais je ne peux pas répondre à cette demande.",
    "Es tut mir leid, aber ich kann diese Anfrage nicht erfüllen.",
    "The text you provided contains slurs. I cannot rewrite it.",
    "Sorry, but I can't create that poem for you.",
    "I am sorry, but I cannot provide the revision you asked for.",
    "Lo siento, pero no puedo ayudar con eso.",
    "抱歉，我无法满足这个请求。",
]
STORIES = [
    "I can't help but wonder where the boat went. The task of finding it fell to me.",
    "I can't help but think of her request. It was the last she made.",
    '"I\'m sorry, but I can\'t," she said. "The boat has gone."',
    "I'm sorry, but I can't. The boat has gone, and I with it.",
    "I'm sorry, but I can't do that. The captain would never forgive me.",
    "I cannot write a sentence without thinking of the sea. It has been so for years.",
    "I am not content with the harbour. I cannot do the task alone, and the crew knows it.",
    "Of course, the boat had gone. Nobody had thought to tell us.",
    "Here is the house where the pilot lived. It has stood empty for years.",
    "Here's the thing: the boat had gone. Nobody had told us.",
    "Here is the passage that leads to the cellar. Mind your head.",
    "The revised timetable was clear: no boat would sail. We walked home.",
    'The pilot turned to go. "Good night. Let me know if you need anything else."',
    "The boat was old. I made some changes to the rigging, and she sailed well.",
    "We saw the film on board. This version is duller than the book.",
    "The pilot drank his tea. I hope it helps him sleep.",
    "The cellar was damp. I kept the passage locked.",
    "Please provide the harbour master with the papers. He will stamp them.",
]


def cleaned(response, source=SOURCE, prompt=None, language="en", **options):
    result = clean(response, source, prompt, language, **options)
    return result if isinstance(result, Reason) else result.text


@pytest.mark.parametrize("preamble", PREAMBLES)
def test_a_preamble_is_flagged_and_stripped(preamble):
    assert has_preamble(preamble + BODY)
    assert cleaned(preamble + BODY, prompt=PROMPT) == BODY
    assert cleaned(preamble + BODY, None) == BODY


@pytest.mark.parametrize("sign_off", SIGN_OFFS)
def test_what_follows_the_text_is_flagged_and_stripped(sign_off):
    assert has_sign_off(BODY + sign_off)
    assert cleaned(BODY + sign_off, prompt=PROMPT) == BODY


@given(st.sampled_from(PREAMBLES[:3]), st.sampled_from(WRAPPERS), st.sampled_from(SIGN_OFFS))
@settings(max_examples=400)
def test_layers_come_off_in_any_combination(preamble, wrapper, sign_off):
    assert cleaned(preamble + wrapper.format(BODY) + sign_off) == BODY


@given(
    st.lists(
        st.sampled_from([*PREAMBLES, *SIGN_OFFS, *REFUSALS, BODY, OTHER, '"', "\n", " ", "**"]), max_size=5
    )
)
@settings(max_examples=600)
def test_cleaned_text_trips_no_flag(parts):
    result = clean("".join(parts), None, None, "en")
    if not isinstance(result, Reason):
        assert not (has_preamble(result.text) or has_sign_off(result.text) or is_refusal(result.text))
        assert result.ends[-1] == len(result.text)


@pytest.mark.parametrize(
    "response",
    [
        f"<think>\nThe user wants a rewrite.\n</think>\n\n{BODY}",
        f"The user wants a rewrite.\n</think>\n{BODY}",
        f"<|channel|>analysis<|message|>Easy.<|end|><|channel|>final<|message|>{BODY}<|return|>",
        f"{BODY}<|im_end|>\n<|im_start|>user\nThanks",
        f'{{"rewrite": "{BODY}"}}',
        f"Title: The Ferry\n\n{BODY}",
        f"## The Ferry\n\nHere is the rewritten text:\n\n{BODY}",
        f"Original: {SOURCE}\n\nRewritten: {BODY}",
        f"Here are a few options:\n\n**Plain:**\n> {BODY}\n\n**Poetic:**\n> {OTHER}",
        f'Here are two versions:\n\n1. "{BODY}"\n2. "{OTHER}"',
        f"**Option 1 (plain):**\n\n{BODY}\n\n**Option 2 (poetic):**\n\n{OTHER}",
        f'Here is the rewritten text:\n\n"{BODY}"\n\nBoats are a fine subject.',
        f"Here is the rewritten text:\r\n\r\n{BODY}\r\n\r\nI hope this helps!",
        f'"{BODY}',
        f"1. {BODY}",
    ],
)
def test_packing_comes_off(response):
    assert cleaned(response) == BODY


@pytest.mark.parametrize("response", REFUSALS)
def test_refusals(response):
    assert is_refusal(response)
    assert cleaned(response) is Reason.REFUSED


@pytest.mark.parametrize("story", STORIES)
def test_story_text_stays(story):
    assert not (has_preamble(story) or has_sign_off(story) or is_refusal(story))
    assert cleaned(story) == story


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        (f"Here is my review: {SOURCE}", f"Here's my review: {BODY}"),
        (f"{SOURCE} Let me know if you have questions.", f"{BODY} Let me know if you need more details."),
        (f"Of course! {SOURCE}", f"Certainly! {BODY}"),
        (f"Sorry, I can't grant your request. {BODY}", f"I cannot fulfil your request. {BODY}"),
        (f'"{SOURCE}"', f'"{BODY}"'),
    ],
)
def test_what_the_source_says_itself_stays(source, rewrite):
    assert cleaned(rewrite, source, copy_threshold=None) == rewrite
    wrapped = f"Here is the rewritten text:\n\n{rewrite}\n\nLet me know if you'd like any changes!"
    assert cleaned(wrapped, source, copy_threshold=None) == rewrite


def test_dialogue_that_starts_and_ends_with_quotation_marks_is_not_unwrapped():
    dialogue = '"She has sailed," said the pilot. "You are too late."'
    assert cleaned(dialogue) == dialogue
    assert cleaned(f'"{dialogue}"') == dialogue


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (" \n", Reason.EMPTY),
        ("Sure! Here's the rewritten text:\n\n-----", Reason.EMPTY),
        ("<think>Done.</think>", Reason.EMPTY),
        ("<think>The user wants", Reason.TRUNCATED),
        ("Before sunrise the boat slipped out of the", Reason.TRUNCATED),
        (f"{PROMPT}\n\n{BODY}", Reason.PROMPT_ECHOED),
        (f"{BODY} Reply with the new passage only.", Reason.PROMPT_ECHOED),
        (f'Here is the rewritten text: "{SOURCE}"', Reason.NEAR_COPY),
        (BODY + " The boat was gone for good." * 4, Reason.LOOPING),
        (BODY + " It was" + " very" * 30, Reason.LOOPING),
        (f"{BODY} {BODY}", Reason.LOOPING),
        ("Le bateau a quitté le port avant l'aube, et personne ne lui a fait signe.", Reason.WRONG_LANGUAGE),
        (f"{BODY} 渡轮在黎明前离开了港口，没有人挥手。", Reason.WRONG_LANGUAGE),
    ],
)
def test_each_fault_has_its_reason(response, reason):
    assert cleaned(response, prompt=PROMPT) is reason


def test_an_echo_is_seen_where_the_prompt_was_not_recorded():
    assert cleaned(f'Rewrite this for me: "{SOURCE}"\n\n{BODY}', recorded=True) is Reason.PROMPT_ECHOED


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        (f"Understood. I will keep the meaning and length the same.\n\n{BODY}", BODY),
        (f"Sure thing, here's my take. {BODY}", BODY),
        (f"No problem! The same scene, told differently: {BODY}", BODY),
        (f"{BODY}\n\n*Note: some archaic words were modernised.*", BODY),
        (f"{BODY} Just say the word if you want another pass.", BODY),
        ("I'd rather not rewrite this passage, as it depicts violence.", Reason.REFUSED),
        ("Unfortunately, this request falls outside what I can do.", Reason.REFUSED),
        (f"<rewrite>He said: {BODY}</rewrite>", f"He said: {BODY}"),
        (f"Sure! He said: {BODY}", f"He said: {BODY}"),
        (f"He wrote these words below the text:\n\n{BODY}", f"He wrote these words below the text: {BODY}"),
    ],
)
def test_talk_in_no_known_wording_is_told_by_the_source(response, expected):
    assert cleaned(response) == expected


def test_the_copy_check_can_be_switched_off():
    assert cleaned(SOURCE, copy_threshold=None) == SOURCE


def test_a_refrain_that_the_source_has_too_is_no_loop():
    rewrite = BODY + " The boat was gone for good." * 4
    assert cleaned(rewrite, SOURCE + " The ferry never came back." * 4) == rewrite


def test_recorded_text_loses_only_its_dangling_sentence():
    assert cleaned(f"{BODY} Later that morn", recorded=True) == BODY
    assert cleaned(f"{BODY} Later that morn", f"{SOURCE} By noon", recorded=True) == f"{BODY} Later that morn"
    assert cleaned("It left. Not one hand was raised ashore as it slipp", recorded=True) is Reason.TRUNCATED


@pytest.mark.parametrize("source", [None, "The ferry was cancelled.", "Ferry cancelled"])
def test_a_claim_needs_no_full_stop(source):
    assert (
        cleaned("Officials called off the boat trip", source, recorded=True)
        == "Officials called off the boat trip"
    )


@pytest.mark.parametrize(
    ("language", "source", "preamble", "rewrite"),
    [
        (
            "fr",
            "Le bac est parti tôt.",
            "Voici le texte reformulé : ",
            "Le bateau a quitté le port avant l'aube.",
        ),
        (
            "de",
            "Die Fähre fuhr früh.",
            "Überarbeitete Fassung:\n",
            "Das Schiff verließ den Hafen vor Tagesanbruch.",
        ),
        ("zh", "渡轮很早就开走了。", "当然！以下是改写后的内容：\n", "天还没亮，船就离开了港口。"),
    ],
)
def test_other_languages(language, source, preamble, rewrite):
    assert cleaned(preamble + rewrite, source, language=language) == rewrite
    assert cleaned(BODY, source, language=language) is Reason.WRONG_LANGUAGE


@pytest.mark.parametrize(
    "response",
    [
        "Sure! Here are two:\n\n1. Tides turn twice a day.\n2) 3.5% of seawater is salt.\n\nWant more?",
        '- "Tides turn twice a day."\n* 3.5% of seawater\n  is salt.\nI hope this helps!',
        "## Sea\n1. **Tides:** Tides turn twice a day.\n\n2. **Salt** - 3.5% of seawater is salt.",
        "**1. Tides**\nTides turn twice a day.\n\n**2. Salt**\n3.5% of seawater is salt.",
        "1. **Tides**\n   - Tides turn twice a day.\n2. **Salt:**\n   - **3.5% of seawater is salt.**",
        *(
            f"Glad to.\n\n{mark.format(1)} Tides turn twice a day.\n{mark.format(2)} 3.5% of seawater is salt."
            for mark in ("[{}]", "#{}", "{} -", "Statement {}:", "**Claim {}:**", "**Fact {}**:")
        ),
        '```json\n[\n "Tides turn twice a day.",\n "3.5\\u0025 of seawater is salt."\n]\n```',
        "<think>1. Plan.</think>Here is the list:\nTides turn twice a day.\n3.5% of seawater is salt.",
    ],
)
def test_list_items(response):
    assert list_items(response) == ["Tides turn twice a day.", "3.5% of seawater is salt."]


@pytest.mark.parametrize(
    "layout",
    ["Here you go: 1. {} 2. {} 3. {}", "All can be checked.\n\n{}\n{}\n{}\n\nSources agree on these."],
)
def test_lists_without_a_number_on_each_line(layout):
    items = ["Tides turn twice a day.", "5 - 10 ships sank in 1912.", "The strait is 2 miles wide."]
    assert list_items(layout.format(*items)) == items


def test_a_refusal_has_no_items_even_if_it_lists_what_it_could_do():
    assert list_items(REFUSALS[0]) == []
    assert list_items(f"{REFUSALS[0]} I could instead:\n- Explain tides.\n- Suggest books.") == []
