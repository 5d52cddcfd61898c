"""A number or a date is read in the answer's own language, and in English where that gives no reading."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ask_google.fields.evidence import find_evidence
from ask_google.fields.languages import locale_for
from ask_google.models import Citation, Evidence
from tests.fields.test_evidence import evidence_for, nowhere

# Each case has a language, a sentence, the values that it gives in another form, and values that it does not give.
NUMBERS = [
    ("en", "It sold for $750,000.", [750000], [750]),
    ("de", "Es hat 12.500 Mitarbeiter.", [12500], [12.5]),
    ("de", "Es kostet 1,50 €.", [1.5], [150, 1, 50]),
    ("es-MX", "Tiene 12,500 empleados.", [12500], [12.5]),
    ("ar", "بلغت 4,8 مليار.", [4.8e9], [48e9, 4.8]),
    ("es", "Cuesta $1,299.", [1299], [1.299]),
    ("es", "Cuesta $1.299 o $9,99.", [1299, 9.99], [1.299, 999]),
    ("de", "Benzin kostet 1,799 €.", [1.799], [1799]),
    ("nl", "Benzine kost €1,799.", [1.799], [1799]),
    ("de", "Es hat 9,2 Mio. Nutzer.", [9.2e6], [9.2]),
    ("de", "Es hat 9.2 Mrd. Nutzer.", [9.2e9], [9.2, 92e9]),
    ("de", "Es sammelte $5B ein.", [5e9], [5]),
    ("fr", "Il vaut 5 billions.", [5e12], [5e9]),
    ("fr", "Il vaut 1,5 billion.", [1.5e12], [1.5e9]),
    ("fr", "Il a levé $9.2 billion.", [9.2e9], [9.2e12]),
    ("fr", "Il coûte 1,5 cents.", [1.5], [150]),
    ("es", "Vale 5 mil millones.", [5e9], [5000, 5e6]),
    ("pt", "Vale 5 milhoes.", [5e6], [5]),
    ("tr", "Nüfus 5 milyonu aştı.", [5e6], [5]),
    ("cs", "Stav byl 500 k 31. prosinci.", [500], []),
    ("en", "It earned ₹1.5 lakh crore.", [1.5e12], [1.5, 1.5e5]),
    ("en", "It raised $250MM from 2 mln people.", [250e6, 2e6], [250, 2]),
    ("fr", "Il a levé 9,2 Mds €.", [9.2e9], [9.2]),
    ("hi", "राजस्व 9.2 बिलियन डॉलर था।", [9.2e9], [9.2]),
    ("ar", "بلغت القيمة 3 تريليون دولار.", [3e12], [3]),
    ("en", "It is 5 mm thick.", [], [5e6]),
    ("en", "It has 100k stars.", [100000], [100]),
    ("en", "It raised $5 million 3 years ago.", [5e6], [5000003]),
    ("ja", "人口は1億2000万人です。", [1.2e8], [2e7, 1e8, 2000]),
    ("ja", "売上は3千万円です。", [3e7], [3000]),
    ("ja", "売上は1,200百万円です。", [1.2e9], [1200]),
    ("ja", "5万-10万円です。", [50000, 100000], [-100000]),
    ("zh", "有3000多万人。", [3e7], [3000]),
    ("en", "Net income was $(3.4) million.", [3.4e6], [3.4]),
    ("tr", "Şirketin 12 bin 500 çalışanı var.", [12500], [12000, 500]),
    ("en", "It costs $3/1M tokens.", [1e6], [1]),
    ("zh", "有5萬人。", [50000], [5]),
    ("ko", "직원은 3만 5000명입니다.", [35000], [5000]),
    ("ko", "직원은 5만이다.", [50000], [50002, 2]),
]
WORDS = [
    ("en", "Acme has eight offices.", [8], [80]),
    ("de", "Acme hat acht Büros.", [8], [18]),
    ("de", "Acme has eight offices.", [8], []),
    ("ru", "Он работает в восьми странах.", [8], []),
    ("zh", "它有三千五百万用户。", [35e6], [3, 3000, 5e6]),
    ("en", "It has twenty-one offices.", [21], [20, 1]),
    ("en", "It has eight million users.", [8e6], [8, 1e6]),
    ("en", "It has two hundred and fifty thousand users.", [250000], [200, 50000]),
    ("fr", "Il a trois cent douze bureaux.", [312], [3, 100, 12]),
    ("de", "Es hat zweitausenddreihundert Büros.", [2300], [2000]),
    ("en", "It has between eight and ten offices.", [8, 10], [18]),
    ("en", "It fell to minus five.", [-5], []),
    ("es", "Tiene al menos 1.500 empleados.", [1500], []),
    ("en", "It often has a tent of some weight.", [], [10, 8]),
    ("en", "It has half a million users.", [], [1e6]),
    ("en", "It is one of the largest banks.", [], [1]),
    ("de", "Es ist ein Anbieter mit einer Million Kunden.", [1e6], [1]),
    ("ja", "千葉と九州にあります。", [], [1000, 9]),
    ("ko", "이 회사는 큽니다.", [], [2]),
]
NOTATIONS = [
    ("en", "It holds 45 percent.", [45, 0.45], [4.5]),
    ("en", "It holds forty percent.", [40, 0.4], []),
    ("en", "It rose by 2 percentage points.", [], [0.02]),
    ("fr", "Il détient 45 pour cent.", [45, 0.45], [100]),
    ("tr", "Payı yüzde 45 oldu.", [45, 0.45], [100]),
    ("en", "Add 1/2 cup.", [0.5], [1, 2]),
    ("en", "Add ½ cup.", [0.5], [1, 2]),
    ("en", "Add 1 3/4 cups.", [1.75], [1, 3, 4, 0.75]),
    ("en", "Add 1½ cups.", [], [1, 11, 5.5]),
    ("ja", "4分の3です。", [0.75], [3, 4]),
    ("en", "It has 1.5e9 cells.", [1.5e9], [1.5, 9]),
    ("en", "It is 1.5E-9 wide.", [1.5e-9], [1.5, -9]),
    ("en", "It is 1.5 × 10^9 wide.", [1.5e9], [1.5, 10]),
    ("en", "It is 6.02 × 10²³ wide.", [6.02e23], [6.02, 602]),
    ("en", "It is 1.6 × 10⁻¹⁹ wide.", [1.6e-19], [1.6, -19]),
]
RANGES = [
    ("en", "Revenue is $5–10 million.", [5e6, 1e7], [5, 10]),
    ("en", "It has 5 to 6 million users.", [5e6, 6e6], [5]),
    ("en", "It costs between $5 and $6 million.", [5e6, 6e6], [5]),
    ("en", "It has five to six million users.", [5e6, 6e6], [5]),
    ("de", "Es hat 5 bis 6 Mio. Nutzer.", [5e6, 6e6], [5]),
    ("zh", "有5至6万人。", [50000, 60000], [5]),
    ("zh", "2024 年 5000 万人。", [5e7], [2024e4]),
    ("en", "It grew 5–10%.", [5, 0.05], []),
    ("en", "It sold 5 for $6 million.", [6e6], [5e6]),
    ("en", "It grew in 2024 to 6 million.", [6e6], [2024e6]),
    ("en", "iPhone 15 has 20 million users.", [2e7], [15e6]),
    ("fr", "L'iPhone 15 a 20 millions de clients.", [2e7], [15e6]),
    ("en", "It costs $0.50 per 1M tokens.", [1e6], [5e5]),
    ("de", "Es kostet 0,50 € pro 1 Mio. Token.", [0.5, 1e6], [5e5]),
    ("en", "Between 5 and 10 million use it.", [5e6, 1e7], [5]),
    ("de", "Zwischen 5 und 10 Mio. nutzen es.", [5e6, 1e7], [5]),
    ("en", "Windows 11 has 400 million users.", [4e8], [11e6]),
    ("en", "About 5 to 10 million use it.", [5e6, 1e7], [5]),
    ("ru", "От 5 до 10 миллионов человек.", [5e6, 1e7], [5]),
    ("en", "About 5–10 million use it.", [5e6, 1e7], [5]),
    ("en", "It costs USD 5–10 million.", [5e6, 1e7], [5]),
]
DATES = [
    ("es", "Salió el 6 de mayo del 2026.", ["2026-05-06"], ["2026-06-05"]),
    ("fr", "Il est sorti le 1er mai 2026.", ["2026-05-01"], []),
    ("de", "Am 30. März 2026 erschien es.", ["2026-03-30"], ["2026-11-30"]),
    ("de", "Es erschien am May 6, 2026.", ["2026-05-06"], []),
    ("ja", "２０２６年５月６日に公開されました。", ["2026-05-06"], ["2026-06-05"]),
    ("zh", "于 2026 年 05 月 6 日发布。", ["2026-05-06"], ["2026-06-05"]),
    ("ja", "2026年11月6日です。", ["2026-11-06"], ["2026-01-06"]),
    ("vi", "Ra mắt ngày 6 tháng 5 năm 2026.", ["2026-05-06"], ["2026-06-05"]),
    ("en", "It came out on 05/06/2026.", ["2026-05-06"], ["2026-06-05"]),
    ("en-GB", "It came out on 05/06/2026.", ["2026-06-05"], ["2026-05-06"]),
    ("de", "Am 05.05.2026 und 06.05.2026.", ["2026-05-05", "2026-05-06"], ["2026-06-05"]),
    ("en", "It runs May 6–8, 2026.", ["2026-05-06", "2026-05-08"], ["2026-05-07"]),
    ("en", "It runs from 30 May to 2 June 2026.", ["2026-05-30", "2026-06-02"], ["2026-05-02", "2026-06-30"]),
    ("es", "Es del 6 al 8 de mayo de 2026.", ["2026-05-06", "2026-05-08"], []),
    ("en", "It runs Dec 30 – Jan 2, 2026.", ["2026-01-02"], ["2026-12-30"]),
    ("ja", "2026年5月6日に8人が来た。", ["2026-05-06"], ["2026-05-08"]),
    ("en", "It runs June 9 through 13, 2025.", ["2025-06-09", "2025-06-13"], ["2025-06-10"]),
    ("en", "It released Fedora 9 on 13 May 2008.", ["2008-05-13"], ["2008-05-09"]),
    ("fr", "Du 6 au 8 mai 2026, il ouvre.", ["2026-05-06", "2026-05-08"], []),
    ("de", "Vom 6.–8. Mai 2026 läuft es.", ["2026-05-06", "2026-05-08"], []),
    ("en", "Version 1.12.25 fixes it.", [], ["2025-01-12", "2025-12-01"]),
    ("de", "Es erschien am 1.12.25.", ["2025-12-01"], ["2025-01-12"]),
    ("en", "It has Java 21, September 2023.", [], ["2023-09-21"]),
    ("doi", "6, मेई 2026", ["2026-05-06"], []),
    ("it", "È uscito il 1° marzo 2024.", ["2024-03-01"], []),
    ("ar", "صدر في 6 أيار 2024.", ["2024-05-06"], []),
    ("de", "Es erschien am 6. Jänner 2024.", ["2024-01-06"], []),
    ("hi", "यह 5 फरवरी 2024 को आया।", ["2024-02-05"], []),
    ("en", "Version 6 in May 2026 was late.", [], ["2026-05-06"]),
]


@pytest.mark.parametrize(("language", "sentence", "given", "not_given"), NUMBERS + WORDS + NOTATIONS + RANGES + DATES)
def test_a_sentence_sources_only_the_values_that_it_gives(language, sentence, given, not_given):
    for value in given:
        assert evidence_for(value, sentence, language=language) == Evidence(sentence, (2,), derived=True), value
    for value in not_given:
        assert evidence_for(value, sentence, language=language) == Evidence(sentence, ()), value


@pytest.mark.parametrize(
    ("value", "sentence"),
    [
        (4, "It is rated 4/5."),
        (4.5, "It is rated 4.5/5."),
        (87, "It scored 87/100."),
        (16, "It has 16/32 GB."),
        (2024, "It won in 2024/2025."),
        (2, "It has 2 x 100 cores."),
        (5, "It sold 5 for $6 million."),
        (0.99, "It costs $.99."),
        (20, "The price (monthly)—$20—is fixed."),
        (20, 'The "Pro"—$20—is popular.'),
        (-5, 'It reads "-5" now.'),
        (5, "It is 5 mm thick."),
        (15, "iPhone 15 has 20 million users."),
        (4, "GPT-4 has 20 million users."),
        (0.002, "It costs $0.002 per 1K tokens."),
    ],
)
def test_what_only_looks_like_other_notation_keeps_its_numbers(value, sentence):
    assert evidence_for(value, sentence) == Evidence(sentence, (2,))


def evidence_for_field(name, value, sentence, language):
    citations = [Citation(0, len(sentence), (1,))]
    evidence = find_evidence({name: value}, {"": sentence}, sentence, citations, {}, nowhere, language=language)
    return evidence[f"/{name}"]


@pytest.mark.parametrize(
    ("name", "language", "sentence"),
    [
        ("revenue in billions", "en", "Revenue was $9.2 billion."),
        ("revenue_usd_bn", "en", "Revenue was $9,200 million."),
        ("revenueBillions", "de", "Der Umsatz betrug 9,2 Mrd. Euro."),
        ("Umsatz in Mrd", "de", "Der Umsatz betrug 9,2 Milliarden Euro."),
        ("売上（百万円）", "ja", "売上は920万円です。"),
    ],
)
def test_a_fields_name_may_give_its_scale(name, language, sentence):
    assert evidence_for_field(name, 9.2, sentence, language) == Evidence(sentence, (1,), derived=True)


@pytest.mark.parametrize("name", ["revenue", "revenue in millions", "billionaires"])
def test_a_field_without_that_scale_has_no_source(name):
    assert evidence_for_field(name, 9.2, "Revenue was $9.2 billion.", "en").sources == ()


@pytest.mark.parametrize(
    ("tag", "locale"),
    [
        ("de", "de"),
        (" PT-br ", "pt_BR"),
        ("en_GB", "en_GB"),
        ("es-419", "es_419"),
        ("zh-TW", "zh_Hant_TW"),
        ("de-CH-1996", "de_CH"),
        ("de-u-nu-latn", "de"),
        ("de-XX", "de"),
        ("", "en"),
        ("zz", "en"),
        ("German", "en"),
        ("root", "en"),
        ("../de", "en"),
        ("de/../fr", "en"),
        ("de\0", "en"),
        pytest.param("de" * 100_000, "en", id="very long"),
    ],
)
def test_a_tag_gives_the_closest_locale_or_english(tag, locale):
    assert str(locale_for(tag)) == locale


@given(st.text())
def test_no_tag_stops_a_value_from_being_checked(tag):
    assert evidence_for(1200, "It has 1200 stars.", language=tag).sources == (2,)


PIECES = [*"0125.,/-e^×%$ ²⁻½万千百五年月日", "10", "2026", "May", "million", "one", "and", "minus", "分の", "٫", "５"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["en", "de", "ja", "ar"]))
def test_no_jumble_of_number_parts_is_an_error_or_gives_an_absent_value(jumble, language):
    sentence = f"It is {jumble} now."
    assert evidence_for(987.654, sentence, language=language).sources == ()
    assert evidence_for("1987-03-04", sentence, language=language).sources == ()
