"""What a name says about its value: `DB_PASSWORD` holds a secret, and `PASSWORD_FILE` does not."""

import re
from enum import IntEnum


class Hint(IntEnum):
    """How strongly a name says that its value is a secret. A name with any hint is called a telling name."""

    NONE = 0
    WEAK = 1  # Under `key` or `sig`, a value is a secret only if it is long and random.
    TOKEN = 2  # A machine made the value, so it is never a plain word in code or in a message.
    PASSWORD = 3  # A person chose the value, so it can be anything.


def word_set(words: str) -> frozenset[str]:
    """Return the set of these words, which are separated by spaces."""
    return frozenset(words.split())


_PASSWORD_TRANSLATIONS = (
    "passwort,kennwort,mot de passe,mot_de_passe,motdepasse,contraseña,contrasena,senha,wachtwoord,hasło,haslo,şifre,"
    "lösenord,kata sandi,mật khẩu,пароль,密码,密碼,口令,パスワード,비밀번호,암호,पासवर्ड,كلمة المرور,รหัสผ่าน"
)
# This gives the English for each telling word of another language.
TRANSLATIONS = {
    **dict.fromkeys(_PASSWORD_TRANSLATIONS.split(","), "password"),
    **dict.fromkeys(("токен", "api-ключ", "api ключ", "令牌", "密钥", "トークン", "토큰"), "token"),
    **dict.fromkeys(("schlüssel", "clave", "chave"), "key"),
}
# Every telling name holds one of these stems, so a text without them needs no pattern.
_ENGLISH_STEMS = "pass pw secret token key cred auth cookie sig salt psk sess _pat appid pepper mnemonic"
STEMS = (*_ENGLISH_STEMS.split(), *TRANSLATIONS)
# The shorter stems are also in many passwords by chance, so they do not show that a value is a name.
_LONG_STEMS = [stem for stem in STEMS if len(stem) > 3]

# An ending also counts inside a longer word, as in PGPASSWORD. The others count only as whole words.
_PASSWORD_ENDINGS = ("password", "passwd", "passphrase", "passcode", "secret", "secretkey", "pwd", "pass", "pw")
_PASSWORD_WORDS = ("psk", "masterauth", "mnemonic")
_TOKEN_ENDINGS = ("token", "apikey", "accesskey", "privatekey", "authkey", "credential", "credentials", "creds")
_WEAK_ENDINGS = ("key", "keys", "tokens", "secrets", "passwords", "auth", "cookie", "sessionid", "sessid")
_WEAK_WORDS = ("sig", "signature", "salt", "pepper", "session", "pat", "cred", "appid")
_SHORT_FOR_PASSWORD = ("pass", "pw")

# A name with one of these endings only looks like a telling one.
_LOOK_ALIKES = (
    "bypass",
    "compass",
    "surpass",
    "overpass",
    "lowpass",
    "highpass",
    "askpass",
    "oldpwd",
    "1password",
    "pubkey",
)
# These are the words before `pass` or `key` that settle what it means, as in `first_pass`, `api_key` and `sort_key`.
_BEFORE_HARMLESS_PASS = ("fastcgi", "first", "second")
_BEFORE_SECRET_KEY = word_set(
    "api access account private signing encryption master license app client auth shared subscription"
)
_BEFORE_PUBLIC_KEY = word_set(
    "public pub publishable primary foreign sort partition cache idempotency host object s3 row routing"
)
# After the telling word, these make the name that of a fact about the secret, as in `token_url`.
_FACTS_ABOUT_A_SECRET = word_set(
    "file files path dir url uri endpoint name names id ids arn ref type types length len size count limit min max "
    "policy field header prefix suffix env var expiry expires expiration expire ttl timeout lifetime age time at "
    "required enabled method methods mode format algorithm alg provider class label prompt hint error message msg "
    "regex pattern version source location store manager helper command cmd authentication encryption encoder reset "
    "strength rate usage scope scopes audience issuer user username host port server region fingerprint input changed"
)
# An id is such a fact too, but these two ids are secrets themselves.
_SECRET_IDS = (("session", "id"), ("secret", "id"))

_NAMES_OF_ONE_WORD = word_set("password passwd passphrase pwd pass token key credentials").union(TRANSLATIONS)
# Matches each word of an identifier: `db`, `API` and `Key` in `db_APIKey`.
_WORD_OF_IDENTIFIER = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_IDENTIFIER_OF_SEVERAL_WORDS = (
    r"[A-Z]+(?:_[A-Z]+)+"  # GITHUB_TOKEN
    r"|_*[a-z]++\d?(?:[_.][a-z]++\d?|\.?[A-Z][a-z]++)+"  # access_token, user.password or userPassword
    r"|[Xx](?:-[A-Za-z]+)+"  # X-Auth-Token
)


def lower_keeping_length(text: str) -> str:
    """Return the text in lower case, with every character still at its position."""
    return text.replace("İ", "i").lower()  # This is the one letter whose lower case is longer.


def hint_of(name: str) -> Hint:
    """Return how strongly the name says that its value is a secret. A later word overrules an earlier one."""
    name = _in_english(name)
    if name.lower().endswith(_LOOK_ALIKES):
        return Hint.NONE
    # Alone, these say less, since test runners write "PASS: name".
    if name.lower() in _SHORT_FOR_PASSWORD:
        return Hint.TOKEN

    is_variable = name.isupper()
    hint = Hint.NONE
    previous_word = ""
    for word in _words_of(name):
        word_hint = _hint_of_word(word, previous_word)
        if word_hint == Hint.WEAK and is_variable:
            hint = max(hint, word_hint)  # SECRET_SALT is still a secret.
        elif word_hint != Hint.NONE:
            hint = word_hint
        elif word in _FACTS_ABOUT_A_SECRET and (previous_word, word) not in _SECRET_IDS:
            hint = Hint.NONE
        elif hint == Hint.PASSWORD and previous_word in _SHORT_FOR_PASSWORD and not is_variable:
            hint = Hint.WEAK  # In `pass_through`, it is a verb.
        previous_word = word
    return hint


def is_name_of_secret(value: str) -> bool:
    """Return whether the value is itself a name, such as `access_token`, `userPassword` or `GITHUB_TOKEN`."""
    lowered = value.lower()
    if lowered in _NAMES_OF_ONE_WORD:
        return True
    has_stem = any(stem in lowered for stem in _LONG_STEMS)
    return has_stem and re.fullmatch(_IDENTIFIER_OF_SEVERAL_WORDS, value) is not None


def _in_english(name: str) -> str:
    """Return the name with its telling words translated, so that `dbPasswort` becomes `db_password`."""
    lowered = lower_keeping_length(name)
    for foreign_word, english_word in TRANSLATIONS.items():
        if foreign_word in lowered:
            name = re.sub(foreign_word, f"_{english_word}", name, flags=re.IGNORECASE)
    return name


def _words_of(name: str) -> list[str]:
    # Plain words, such as "Password" or "api key", need no pattern.
    is_plain = name.replace(" ", "").isalpha() and name[1:].islower()
    words = name.split() if is_plain else re.findall(_WORD_OF_IDENTIFIER, name)
    return [word.lower() for word in words]


def _hint_of_word(word: str, previous_word: str) -> Hint:
    if word == "pass" and previous_word in _BEFORE_HARMLESS_PASS:
        return Hint.NONE
    if word.endswith(_PASSWORD_ENDINGS) or word in _PASSWORD_WORDS:
        return Hint.PASSWORD
    if word == "key":
        return _hint_of_key(previous_word)
    if word.endswith(_TOKEN_ENDINGS):
        return Hint.TOKEN
    if word.endswith(_WEAK_ENDINGS) or word in _WEAK_WORDS:
        return Hint.WEAK
    return Hint.NONE


def _hint_of_key(previous_word: str) -> Hint:
    if previous_word in ("secret", "pass"):
        return Hint.PASSWORD
    if previous_word in _BEFORE_SECRET_KEY:
        return Hint.TOKEN
    if previous_word in _BEFORE_PUBLIC_KEY:
        return Hint.NONE
    return Hint.WEAK
