"""What a person typed loses only what is certainly a secret, and a mask covers the literal alone."""

import random
import string
import uuid

import pytest

from ask_google.safety.masking.names import TRANSLATIONS
from tests.bench.masking import FORMS, is_caught, made_up, mask, own_forms, shared_forms

QUESTIONS = FORMS.with_name("typed_forms.txt").read_text(encoding="utf-8").splitlines()
PASSWORD_NAMES = ["password", *(word for word, english in TRANSLATIONS.items() if english == "password")]
ALPHABETS = [
    string.ascii_lowercase,
    "aeinrstäöüéñç",
    "абвгдеиклмно",
    "αβγδεικλ",
    "的一是不了人",
    "のをかがきく",
    "가나다라",
    "กขคงจ",
]
UNSPACED = ["为什么不行？", "，请帮忙", "が通りません", "입니다", "ไม่ได้"]


def words(chance, count):
    alphabet = chance.choice(ALPHABETS)
    return ["".join(chance.choices(alphabet, k=chance.randint(2, 7))) for _ in range(count)]


@pytest.mark.parametrize("question", QUESTIONS)
def test_phrases_slugs_codes_and_public_identifiers_are_sent(question):
    assert mask(question, typed=True) == question


def test_words_after_a_telling_name_are_sent_in_any_script():
    chance = random.Random(0)
    for _ in range(2000):
        name = chance.choice([*PASSWORD_NAMES, "Password", "token", "API key", "secret", "--password", "mysql -p"])
        is_option = "-" in name
        connector = " " if is_option else chance.choice([" ", ": ", " : ", "：", " is "])
        question = name + connector + " ".join(words(chance, chance.randint(1, 6))) + chance.choice(["", "?", " 2026"])
        assert mask(question, typed=True) == question


@pytest.mark.parametrize("prefix", ["xai-", "sk-", "pplx-", "pypi-", "tskey-", "github_pat_"])
def test_a_slug_is_no_token_but_a_random_tail_is(prefix):
    chance = random.Random(prefix)
    for _ in range(200):
        slug = prefix + "-".join([*chance.sample(["raises", "funding", "round", "series"], 3), "20b", "2026"])
        token = prefix + "".join(chance.choices(string.ascii_letters + string.digits + "-_", k=48))
        assert mask(f"https://a.example/{slug} {token}", typed=True) == f"https://a.example/{slug} [masked]"


def test_words_that_a_token_holds_by_chance_do_not_make_it_a_slug():
    chance = random.Random(0)
    for _ in range(3000):
        key = "sk-proj-" + "".join(chance.choices(string.ascii_letters + string.digits + "-_", k=156))
        assert mask(f"{key} HRKU-{uuid.UUID(int=chance.getrandbits(128))}", typed=True) == "[masked] [masked]"


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize("name", PASSWORD_NAMES)
def test_a_literal_under_a_translated_name_is_masked(name, typed):
    for template in (f"{name}={{}}", f"{name.title()}: {{}}", f"{name}：{{}}", f'"{name}": "{{}}"', f"DB_{name}={{}}"):
        assert mask(template.format("Winter2069x"), typed) == template.format("[masked]")


@pytest.mark.parametrize("typed", [True, False])
@pytest.mark.parametrize(
    ("before", "recipe"),
    [
        ("DB_PASSWORD=", "<word>"),
        ("password: ", "Winter2069"),
        ("我的密码是", "<word>"),
        ("mysql -p", "<word>"),
        ("mongosh --password ", "<word>"),
        ("Cookie: ", "sid=<alnum20>"),
        ("Authorization: Bearer ", "<alnum30>"),
        ("https://a.example/?key=", "<hex32>"),
        ("", "ghp_<alnum36>"),
    ],
)
def test_the_words_that_touch_a_literal_are_kept(before, recipe, typed):
    chance = random.Random(recipe)
    for after in UNSPACED:
        assert mask(f"请问{before}{made_up(recipe, chance)}{after}", typed) == f"请问{before}[masked]{after}"


@pytest.mark.parametrize(
    "template",
    [
        "DB_PASSWORD: {} funktioniert nicht",
        "password: {} is rejected",
        "my password is {} and it fails",
        "mein Passwort ist {} und geht nicht",
        'password: "{}" geht nicht',
        "PGPASSWORD={} psql geht nicht mehr",
    ],
)
def test_one_literal_is_masked_and_the_sentence_goes_on(template):
    for secret in ("hunter2", "12345678", "p@ss-W0rd", "SOMMER2024", "Summer-2024", "2024summer"):
        assert mask(template.format(secret), typed=True) == template.format("[masked]")


@pytest.mark.parametrize("template", ["мой пароль {}", "ŞİFRE={}", "with my password {} it fails"])
def test_a_password_is_given_away_without_a_verb(template):
    assert mask(template.format("Qwerty123"), typed=True) == template.format("[masked]")


@pytest.mark.parametrize("seed", range(3))
def test_typed_text_loses_each_listed_form_but_a_phrase(seed):
    missed = {form.text for form in (*own_forms(seed=seed), *shared_forms(seed)) if not is_caught(form, typed=True)}
    assert missed <= {"password: correct <S> staple"}
